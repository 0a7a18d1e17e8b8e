errand_sources += files('append.c', 'change.c', 'control.c', 'groups.c', 'put.c', 'recipients.c',
  'rows.c', 'spans.c', 'ticks.c')
