# In a folder of its own, which a test puts in LD_LIBRARY_PATH.
shared_library('nvidia-ml', 'nvml.c', '../card.c',
  c_args: '-Wno-unused-parameter',
  dependencies: core,
  include_directories: '..',
  soversion: 1,
)
