foreach topic : ['cron', 'near_misses', 'plan', 'secrets', 'settings', 'text']
  test('config-' + topic,
    executable(topic, topic + '.c', dependencies: [cmocka, errand_private_dep]),
    suite: 'config',
  )
endforeach

history = executable('history', 'history.c', '../../conformance/rig.c',
  dependencies: [cmocka, errand_private_dep])
test('schedule-history-sqlite', history, args: 'sqlite', suite: 'config', timeout: 300)
if rdkafka.found()
  test('schedule-history-kafka', history, args: 'kafka', suite: 'kafka', timeout: 600)
endif
