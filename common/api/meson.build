errand_sources += files('admin.c', 'backup.c', 'envelope.c', 'errand.c', 'group.c', 'outbox.c',
  'register.c', 'reload.c', 'submit.c', 'validate.c')
