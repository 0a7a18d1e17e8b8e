errand_sources += files('find.c', 'stats.c', 'walk.c', 'watch.c')
