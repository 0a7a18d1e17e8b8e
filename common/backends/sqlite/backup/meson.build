errand_sources += files('adopt.c', 'backup.c', 'copy.c', 'restore.c', 'stage.c', 'tables.c')
