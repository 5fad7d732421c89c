install_man('libclqmem.7')
if is_variable('clqmem')
  install_man(
    'clqmem.1',
    'clqmem-check.1',
    'clqmem-diff.1',
    'clqmem-doctor.1',
    'clqmem-report.1',
    'clqmem-run.1',
    'clqmem-top.1',
  )
endif
