conformance = executable('conformance',
  files('durable.c', 'limits.c', 'main.c', 'memory_only.c', 'order.c', 'outcomes.c', 'refusals.c',
    'repeating.c', 'rig.c', 'sharing.c', 'sqlite_file.c', 'sqlite_jobs.c', 'watching.c'),
  dependencies: [errand_private_dep, cmocka],
)

test('conformance-memory', conformance, args: 'memory', timeout: 300)
test('conformance-sqlite', conformance, args: 'sqlite', timeout: 300)
if rdkafka.found()
  test('conformance-kafka', conformance, args: 'kafka', suite: 'kafka', timeout: 600)
endif
