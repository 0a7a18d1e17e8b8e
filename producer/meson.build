errand_producer = executable('errand-producer',
  files('bulk.c', 'local.c', 'main.c', 'news.c', 'options.c', 'output.c', 'progress.c', 'results.c',
    'sender.c', 'single.c', 'source.c', 'spool.c'),
  dependencies: [errand_cli_dep, errand_input_dep],
  install: true,
  install_rpath: library_path,
)
