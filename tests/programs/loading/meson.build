# What tests of `clqmem run` and `clqmem doctor` load. On LD_LIBRARY_PATH, this directory makes
# the machine like one with the CUDA toolkit.
opencl_headers = declare_dependency(
  compile_args: opencl_arguments,
  dependencies: [opencl.partial_dependency(compile_args: true, includes: true), dl],
)

shared_library('OpenCL', 'layerless_loader.c',
  soversion: '1',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'layerless_loader.map',
  dependencies: opencl_headers,
)
shared_module('broken', 'broken_driver.c', dependencies: opencl_headers)
shared_module('other_layer', 'other_layer.c', dependencies: opencl_headers)

executable('opens_loader', 'one_queue.c', c_args: '-DOPEN_LOADER', dependencies: opencl_headers)
executable('links_loader', 'one_queue.c', dependencies: [opencl_headers, opencl])
executable('links_by_rpath', 'one_queue.c',
  build_rpath: '$ORIGIN',
  link_args: '-Wl,--disable-new-dtags',
  dependencies: [opencl_headers, opencl],
)
