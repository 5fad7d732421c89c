# Plain C over plain data, linked into the layer and the command alike. It needs only libc.
core_headers = include_directories('.')
core_library = static_library('core',
  files(
    'base/arena.c',
    'base/format.c',
    'base/pages.c',
    'base/parse.c',
    'base/sort.c',
    'base/strbuf.c',
    'base/utf8.c',
    'kernels/diagnosis.c',
    'kernels/nvidia.c',
    'kernels/occupancy.c',
    'kernels/schedule.c',
    'kernels/spans.c',
    'profile/copy.c',
    'profile/json.c',
    'profile/schema.c',
    'profile/schema_kernels.c',
    'text/layout.c',
  ),
  include_directories: core_headers,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
core = declare_dependency(link_with: core_library, include_directories: core_headers)
