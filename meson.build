project('errand', 'c',
  version: '2.0.0',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  '-Wvla', language: 'c')

cc = meson.get_compiler('c')
threads = dependency('threads')

# So that what is installed finds errand's libraries under any prefix, with no ldconfig.
library_path = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')

# Of the libraries. It stays 1 for as long as programs built against 1.0 run on them.
library_version = '1.1.0'

subdir('common')
subdir('producer')
subdir('worker')
subdir('examples/import')
subdir('examples/orders')
subdir('packaging')

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  subdir('bench')
  subdir('examples/executor')
  subdir('tests')
endif
