errand_sources += files('append.c', 'chains.c', 'change.c', 'control.c', 'groups.c', 'keys.c',
  'put.c', 'recipients.c', 'rows.c', 'spans.c', 'ticks.c', 'twins.c')
