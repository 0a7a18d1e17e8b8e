errand_input_dep = declare_dependency(
  link_with: static_library('errand-input',
    files('cell.c', 'columns.c', 'cutter.c', 'disguise.c', 'document.c', 'evidence.c', 'extent.c',
      'json.c', 'layout.c', 'lines.c', 'odd_rows.c', 'options.c', 'profile.c', 'reader.c',
      'sample.c', 'table.c', 'total.c'),
    dependencies: [errand_text_dep, dependency('jansson')],
  ),
  dependencies: errand_text_dep,
)
