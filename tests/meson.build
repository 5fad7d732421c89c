# `meson test` runs the Check suites. The rest is built for pytest to run: see scripts/test.
check = dependency('check', required: get_option('tests'))

subdir('driver')
subdir('standins')
subdir('programs')
subdir('bench')
if is_variable('clqmem')
  subdir('fuzz')
endif
if check.found()
  subdir('unit')
endif
