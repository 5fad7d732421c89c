project('clqmem', 'c',
  version: '0.2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCLQMEM_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2',
    '-Wundef', '-Wvla', '-Wwrite-strings', '-Wpointer-arith',
  ),
  language: 'c',
)

threads = dependency('threads')
dl = cc.find_library('dl', required: false)
opencl = dependency('OpenCL', required: get_option('tools'))
public_headers = include_directories('include')

if get_option('wheel')
  python = import('python').find_installation()
  command_dir = python.get_install_dir(pure: false, subdir: 'clqmem')
  layer_dir = command_dir
else
  command_dir = get_option('bindir')
  layer_dir = get_option('libdir')
endif

subdir('src')
subdir('layer')
if get_option('tools').allowed()
  subdir('src/cli')
endif
if not get_option('tests').disabled()
  subdir('tests/heap')
endif
if opencl.found() and not get_option('wheel')
  subdir('samples')
  if not get_option('tests').disabled()
    subdir('tests')
  endif
endif
subdir('python')
if not get_option('wheel')
  install_headers('include/clqmem.h')
  subdir('man')
  subdir('data')
endif
