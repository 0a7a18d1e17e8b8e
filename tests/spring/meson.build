executable('replay', 'replay.c', dependencies: errand_executor_dep)
executable('ticks', 'ticks.c', dependencies: errand_private_dep)
