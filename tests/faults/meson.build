shared_module('recorder', 'recorder.c', name_prefix: '', include_directories: public_include)

# Its functions run before a sanitizer has started, so they must not be instrumented.
shared_module('saboteur', 'saboteur_system.c', 'saboteur_vfs.c',
  name_prefix: '',
  dependencies: sqlite,
  c_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
)

# These are not under test, and thousands of them start in a run.
foreach kind : ['child', 'endpoint']
  executable('recorder-' + kind, 'recorder_@0@.c'.format(kind),
    dependencies: dependency('threads'),
    c_args: '-fno-sanitize=all',
    link_args: '-fno-sanitize=all',
  )
endforeach
