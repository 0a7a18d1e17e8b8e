liberrand_executor = library('errand-executor',
  files(
    'adapter.c',
    'async.c',
    'compose.c',
    'executor.c',
    'future.c',
    'idle.c',
    'options.c',
    'pool.c',
    'queue.c',
    'recycle.c',
    'registry.c',
    'scheduler.c',
    'status.c',
    'submit.c',
    'system.c',
    'task.c',
    'timers.c',
    'wait.c',
    'worker.c',
  ),
  include_directories: private_include,
  # Cheaper thread-local variables and prefetch-for-write, where the compiler has them.
  c_args: cc.get_supported_arguments('-mtls-dialect=gnu2', '-mprfchw',
    '-fno-semantic-interposition'),
  # Threads and exit hooks may outlive a dlclose() of the library.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
  version: library_version,
  install: true,
)

errand_executor_dep = declare_dependency(
  link_with: liberrand_executor,
  include_directories: public_include,
  dependencies: threads,
)
