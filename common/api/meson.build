errand_sources += files('admin.c', 'envelope.c', 'errand.c', 'outbox.c', 'register.c', 'submit.c',
  'validate.c')
