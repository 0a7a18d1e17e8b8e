errand_sources += files('alarm.c', 'clock.c', 'error.c', 'feature.c', 'handling.c', 'job.c',
  'list.c', 'listing.c', 'names.c', 'outcomes.c', 'rate.c', 'report.c', 'reporter.c', 'settings.c',
  'thread.c')
