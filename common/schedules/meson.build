errand_sources += files('calendar.c', 'cron.c', 'expression.c', 'schedules.c', 'zone.c')
