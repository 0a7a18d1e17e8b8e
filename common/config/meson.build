errand_sources += files('document.c', 'entry.c', 'environment.c', 'executor.c', 'expand.c',
  'handler.c', 'identity.c', 'load.c', 'place.c', 'review.c', 'schedule.c', 'settings.c', 'store.c',
  'table.c', 'value.c', 'warnings.c', 'webhook.c', 'written.c')
errand_dependencies += dependency('yaml-0.1')
