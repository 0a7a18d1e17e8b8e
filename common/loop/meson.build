errand_sources += files('loop.c')
