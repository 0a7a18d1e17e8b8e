errand_sources += files('cron.c', 'schedules.c')
