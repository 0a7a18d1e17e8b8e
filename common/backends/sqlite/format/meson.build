errand_sources += files('migrations.c', 'schema.c')
