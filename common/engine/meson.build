errand_sources += files('calls.c', 'claims.c', 'decide.c', 'dispatcher.c', 'engine.c',
  'events.c', 'intake.c', 'lanes.c', 'metrics.c', 'shutdown.c', 'station.c',
  'window.c')
