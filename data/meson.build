# The header links nothing of ours: the loader opens the layer, at the path in `layer`.
import('pkgconfig').generate(
  name: 'clqmem',
  description: 'Name OpenCL queues and mark phases in a clqmem report',
  requires: opencl.found() and opencl.type_name() == 'pkgconfig' ? 'OpenCL' : [],
  variables: 'layer=${libdir}/libclqmem.so',
)

if is_variable('clqmem')
  custom_target(
    input: 'clqmem.bash',
    output: 'clqmem',
    command: fill,
    depend_files: tables,
    capture: true,
    install: true,
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )
endif
