errand_sources += files('schema.c')
