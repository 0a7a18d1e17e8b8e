errand_sources += files('append.c', 'backend.c', 'board.c', 'change.c', 'claim.c', 'control.c',
  'db.c', 'exchange.c', 'file.c', 'find.c', 'groups.c', 'handlers.c', 'held.c', 'keeper.c', 'log.c',
  'prune.c', 'put.c', 'recipients.c', 'rows.c', 'schema.c', 'settle.c', 'spans.c', 'stats.c',
  'walk.c', 'watch.c', 'worker.c')
errand_dependencies += sqlite
