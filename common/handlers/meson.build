errand_sources += files('function.c', 'lines.c', 'open.c', 'pending.c', 'plugin.c', 'protocol.c',
  'reply.c')
errand_sources += files('child/arguments.c', 'child/chatter.c', 'child/child.c',
  'child/command.c', 'child/descendants.c', 'child/ending.c', 'child/excerpt.c',
  'child/keeper.c', 'child/launcher.c', 'child/message.c', 'child/nursery.c', 'child/process.c',
  'child/scripts.c')
errand_sources += files('url/client.c', 'url/headers.c', 'url/multi.c', 'url/response.c',
  'url/url.c')

errand_dependencies += [dependency('libcurl', version: '>= 7.81'), dependency('jansson'), dependency('dl')]
