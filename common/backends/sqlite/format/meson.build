errand_sources += files('ids.c', 'migrations.c', 'schema.c')
