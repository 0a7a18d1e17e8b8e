producer_input = static_library('producer-input',
  files('input/columns.c', 'input/json.c', 'input/layout.c', 'input/lines.c', 'input/reader.c',
    'input/simple_row.c', 'input/source.c', 'input/table.c'),
  dependencies: [errand_text_dep, dependency('jansson'), cc.find_library('csv', has_headers: 'csv.h')],
)
producer_input_dep = declare_dependency(
  link_with: producer_input,
  include_directories: '.',
  dependencies: errand_text_dep,
)

errand_producer = executable('errand-producer',
  files('bulk.c', 'local.c', 'main.c', 'news.c', 'options.c', 'output.c', 'progress.c', 'results.c',
    'sender.c', 'single.c', 'spool.c'),
  dependencies: [errand_cli_dep, producer_input_dep],
  install: true,
  install_rpath: library_path,
)
