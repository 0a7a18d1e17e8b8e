liberrand_cli = static_library('errand-cli',
  files('cli.c', 'flags.c', 'interrupt.c', 'jobs.c', 'log.c', 'sources.c'),
  dependencies: errand_text_dep,
)

errand_cli_dep = declare_dependency(
  link_with: liberrand_cli,
  dependencies: [errand_dep, errand_text_dep],
)
