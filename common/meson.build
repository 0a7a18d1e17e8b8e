public_include = include_directories('include')
private_include = include_directories('.', 'include')

subdir('executor')

glib = dependency('glib-2.0', version: '>= 2.68')
sqlite = dependency('sqlite3', version: '>= 3.37')
rdkafka = dependency('rdkafka', version: '>= 2.0.2', required: get_option('kafka'))

# Each folder adds to these.
errand_sources = []
errand_dependencies = [errand_executor_dep, glib]
errand_arguments = ['-DERRAND_VERSION="@0@"'.format(meson.project_version())]

subdir('text')
subdir('job')
subdir('loop')
subdir('schedules')
subdir('engine')
subdir('backends')
subdir('handlers')
subdir('config')
subdir('api')

liberrand_objects = static_library('errand-objects', errand_sources,
  include_directories: private_include,
  dependencies: errand_dependencies,
  c_args: errand_arguments,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# Never static, since plugins call back into it.
liberrand = shared_library('errand',
  link_whole: liberrand_objects,
  dependencies: errand_dependencies,
  version: library_version,
  install: true,
  install_rpath: library_path,
)

errand_dep = declare_dependency(link_with: liberrand, dependencies: errand_executor_dep)

# For tests that reach past the public API.
errand_private_dep = declare_dependency(
  link_with: liberrand_objects,
  include_directories: private_include,
  dependencies: errand_dependencies,
)

subdir('cli')
subdir('input')
