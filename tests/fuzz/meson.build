# scripts/fuzz builds these, with the library instrumented for coverage.
if cc.get_id() != 'clang'
  subdir_done()
endif

kafka_targets = rdkafka.found() ? ['checkpoint', 'headers'] : []
foreach target : ['config', 'cron', 'replies', 'rows', 'values'] + kafka_targets
  executable(target, target + '.c',
    dependencies: [errand_private_dep, target == 'rows' ? errand_input_dep : []],
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
