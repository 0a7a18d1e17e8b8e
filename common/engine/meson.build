errand_sources += files('admission.c', 'calls.c', 'claims.c', 'decide.c', 'dispatcher.c', 'engine.c',
  'events.c', 'health.c', 'isolated.c', 'lanes.c', 'layout.c', 'limits.c', 'metrics.c', 'pools.c',
  'progress.c', 'reload.c', 'room.c', 'shutdown.c', 'station.c', 'threads.c', 'trials.c',
  'watchdog.c', 'window.c')
