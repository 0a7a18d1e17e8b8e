errand_sources += files('append.c', 'borrowed.c', 'catch_up.c', 'chains.c', 'change.c', 'closer.c',
  'control.c', 'forget.c', 'groups.c', 'keys.c', 'portion.c', 'put.c', 'recipients.c', 'rows.c',
  'spans.c', 'stint.c', 'ticks.c', 'twins.c')
