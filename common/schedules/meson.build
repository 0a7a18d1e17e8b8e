errand_sources += files('calendar.c', 'cron.c', 'expression.c', 'in_memory.c', 'note.c', 'plan.c',
  'schedules.c', 'zone.c')
