errand_sources += files('claim.c', 'exchange.c', 'handlers.c', 'held.c', 'keeper.c', 'prune.c',
  'settle.c', 'worker.c')
