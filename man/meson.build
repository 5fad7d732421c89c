fill = [find_program('fill.py'), meson.project_source_root() / 'docs', '@INPUT@']
tables = files('../docs/layer.md', '../docs/findings.md')

filled = {'libclqmem.7': 'man7'}
if is_variable('clqmem')
  filled += {'clqmem-run.1': 'man1'}
  install_man(
    'clqmem.1',
    'clqmem-check.1',
    'clqmem-diff.1',
    'clqmem-doctor.1',
    'clqmem-report.1',
    'clqmem-top.1',
  )
endif
foreach page, folder : filled
  custom_target(
    input: page + '.in',
    output: page,
    command: fill,
    depend_files: tables,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / folder,
  )
endforeach
