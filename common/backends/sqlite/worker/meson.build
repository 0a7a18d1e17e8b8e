errand_sources += files('claim.c', 'empty.c', 'exchange.c', 'failures.c', 'handlers.c', 'held.c',
  'keeper.c', 'promote.c', 'prune.c', 'reader.c', 'settle.c', 'subscriptions.c', 'turns.c',
  'worker.c')
