
subdir('executor')
subdir('handlers')
subdir('engine')
subdir('sqlite')
subdir('config')
subdir('input')
if rdkafka.found()
  subdir('kafka')
endif
