errand_sources += files('backend.c', 'cleanup.c')
errand_dependencies += sqlite

subdir('file')
subdir('format')
subdir('jobs')
subdir('worker')
subdir('queries')
subdir('backup')
