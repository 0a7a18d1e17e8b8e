executable('application', 'application.c', dependencies: [errand_dep, dependency('threads')])
