test('sqlite-model', executable('model', 'model.c', dependencies: [errand_private_dep, cmocka]),
  timeout: 300)

foreach name : ['groups', 'ids', 'steps', 'unique', 'workers']
  test('sqlite-' + name,
    executable(name, name + '.c', 'peers.c', dependencies: [errand_private_dep, cmocka]),
    timeout: 300)
endforeach
