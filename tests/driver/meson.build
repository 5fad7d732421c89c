scripted_driver = shared_module('scripted',
  files(
    'buffers.c',
    'card.c',
    'compiler.c',
    'device.c',
    'enqueue.c',
    'events.c',
    'extensions.c',
    'kernels.c',
    'memory.c',
    'object.c',
    'platform.c',
    'queues.c',
    'script.c',
  ),
  c_args: [opencl_arguments, '-Wno-unused-parameter'],
  dependencies: [opencl.partial_dependency(compile_args: true), core, threads],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,nodelete',
)

subdir('nvml')
