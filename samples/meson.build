# Each sample has a fault, and --fixed corrects it. The tests' programs share `session`.
# Headers from 2025.07 on count command buffers among the beta extensions.
opencl_arguments = layer_arguments + ['-DCL_ENABLE_BETA_EXTENSIONS']
session = declare_dependency(
  link_with: static_library('session', 'common/session.c', 'common/options.c', 'common/job.c', 'common/chains.c',
    c_args: opencl_arguments,
    dependencies: [opencl, core],
  ),
  compile_args: opencl_arguments,
  include_directories: [include_directories('common'), public_headers],
  dependencies: [opencl, core],
)

samples = [
  'founding',
  'batched-job',
  'unflushed-batch',
  'backlog',
  'blocked-queue',
  'pinned-buffers',
  'device-full',
  'keeps-stages',
  'event-leak',
  'object-leak',
  'open-mapping',
  'driver-growth',
  'unflushed-poll',
  'launch-too-big',
  'many-registers',
  'spills',
  'two-queues',
]
foreach name : samples
  # Unoptimized, so that reports name the very lines that the comments point to.
  executable(name, name.underscorify() + '.c',
    dependencies: session,
    override_options: ['optimization=0', 'debug=true'],
  )
endforeach
