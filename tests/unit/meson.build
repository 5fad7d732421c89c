unit_main = static_library('unit_main', 'main.c', dependencies: check)

# NAME: what test_NAME.c needs beyond Check and the core library.
suites = {
  'base': [],
  'ledger': [],
  'rules': [],
  'text': [],
  'nvidia': [],
  'refusals': [],
  'schedule': [],
  'progress': [layer_parts],
  'checkpoints': [layer_parts],
  'history': [layer_parts],
  'pins': [layer_parts],
  'gates': [layer_parts],
  'stacks': [layer_parts],
  'prices': [layer_parts],
  'uses': [layer_parts],
  'blocking': [layer_parts],
  'site_text': [],
}
if is_variable('record_reader')
  suites += { 'recorded': [record_reader], 'drm': [drm_reader] }
endif
# A sanitizer takes the place of glibc's malloc.
if get_option('b_sanitize') == 'none'
  suites += { 'heaps': [layer_parts] }
endif
foreach name, needs : suites
  test(name,
    executable('test_' + name, 'test_' + name + '.c',
      link_with: unit_main,
      dependencies: [check, core, threads, needs],
      # Check's macros convert freely between integer types.
      c_args: cc.get_supported_arguments('-Wno-conversion', '-Wno-sign-conversion'),
    ),
    suite: 'unit',
    workdir: meson.current_source_dir(),
    timeout: 120,
  )
endforeach
