errand_sources += files('board.c', 'db.c', 'file.c', 'log.c')
