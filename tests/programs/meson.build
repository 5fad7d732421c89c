rig = declare_dependency(
  link_with: static_library('rig', 'rig.c', dependencies: session),
  include_directories: include_directories('.', '..'),
  dependencies: [session, threads, dl],
)

# Each NAME.c, linked with the rig.
programs = [
  'device_work',
  'loop',
  'refusals',
]
foreach name : programs
  executable(name, name + '.c', dependencies: rig)
endforeach

subdir('loading')

subdir('safety')
