foreach topic : ['reader', 'tables']
  test('input-' + topic,
    executable(topic, topic + '.c', dependencies: [cmocka, errand_input_dep]),
    suite: 'input',
  )
endforeach
