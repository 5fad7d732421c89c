shared_module('i915-standin',
  files('../device.c', 'batch.c', 'engine.c', 'hardware.c', 'node.c', 'objects.c'),
  include_directories: '..',
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
  # It is preloaded into programs that have no sanitizer's runtime.
  override_options: ['b_sanitize=none'],
)
