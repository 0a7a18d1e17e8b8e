liberrand_text = static_library('errand-text',
  files('amounts.c', 'digest.c', 'format.c', 'json.c', 'parse.c', 'suggest.c', 'trace.c'),
  include_directories: private_include,
  dependencies: glib,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

errand_text_dep = declare_dependency(
  link_with: liberrand_text,
  include_directories: private_include,
  dependencies: [errand_executor_dep, glib],
)
errand_dependencies += errand_text_dep
