rig = declare_dependency(
  link_with: static_library('rig', 'rig.c', dependencies: session),
  include_directories: include_directories('.', '..'),
  dependencies: [session, threads, dl],
)

# Each NAME.c, linked with the rig.
programs = [
  'builds',
  'card',
  'commands',
  'deaths',
  'device_work',
  'event_peak',
  'faults',
  'limit',
  'lives',
  'loop',
  'measure',
  'passive',
  'queues',
  'refusals',
  'replay',
  'room',
  'sites',
]
foreach name : programs
  executable(name, name + '.c', dependencies: rig)
endforeach

executable('measure_cxx', 'measure.c', dependencies: rig, link_args: cxx_library)

subdir('linking')

subdir('loading')

subdir('owners')

subdir('safety')

shared_module('stack_probe', 'stack_probe.c', dependencies: [core, threads, layer_parts])
shared_module('full_disk', 'full_disk.c', dependencies: dl)
if add_languages('cpp', required: false, native: false)
  if meson.get_compiler('cpp').has_header('CL/opencl.hpp', dependencies: opencl)
    # Unoptimized, so that the bindings' own frames are on the stack.
    executable('bindings', 'bindings.cpp',
      dependencies: opencl,
      override_options: ['optimization=0'],
    )
  endif
endif
