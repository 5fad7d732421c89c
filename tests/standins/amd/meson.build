standin_symbols = meson.current_source_dir() / 'symbols.map'
shared_library('hsa-runtime64',
  files(
    '../device.c',
    'agents.c',
    'code.c',
    'copies.c',
    'handlers.c',
    'memory.c',
    'queues.c',
    'signals.c',
    'unsupported.c',
  ),
  soversion: 1,
  # hsa.h declares hsa_init and hsa_shut_down with no prototype.
  c_args: ['-Wno-unused-parameter', '-Wno-missing-prototypes'],
  include_directories: '..',
  dependencies: threads,
  link_args: '-Wl,--version-script=' + standin_symbols,
  link_depends: standin_symbols,
  # It is preloaded into programs that have no sanitizer's runtime.
  override_options: ['b_sanitize=none'],
)
