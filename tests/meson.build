subdir('spring')
subdir('conformance')
subdir('unit')
subdir('e2e/worker')
subdir('e2e/handlers')
subdir('e2e/kafka')
subdir('e2e/sqlite')
subdir('faults')
subdir('compare')
subdir('fuzz')

# pytest finds every tests/**/test_*.py. $PYTEST_ADDOPTS chooses among them.
test('python', files('../scripts/pytest'),
  args: '--ignore=tests/install',
  workdir: meson.project_source_root(),
  env: {'ERRAND_BUILD': meson.project_build_root()},
  suite: 'python',
  timeout: 0,
)
