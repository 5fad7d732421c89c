# Awkward programs, and the libraries that surround the layer in tests/e2e/test_safety_*.py.
foreach name : ['abrupt', 'answers', 'descriptors', 'endings', 'habits', 'own_loader', 'stress']
  executable(name, name + '.c', dependencies: rig)
endforeach
foreach name : ['cramped', 'mock_python']
  executable(name, name + '.c', dependencies: rig, export_dynamic: true)
endforeach
executable('cramped_by_thread_locals', 'cramped.c',
  c_args: '-DTHREAD_LOCAL_BYTES=(16 * MIB)',
  dependencies: rig,
)
executable('plugin_host', 'plugin_host.c', dependencies: dl)
shared_module('plugin', 'plugin.c', dependencies: rig)
shared_module('other_layer', 'other_layer.c',
  dependencies: session.partial_dependency(compile_args: true))
shared_module('tracer', 'tracer.c', override_options: ['b_sanitize=none'])
shared_module('starve', 'starve.c',
  c_args: '-U_FILE_OFFSET_BITS', # it defines both mmap and mmap64
  dependencies: dl,
  override_options: ['b_sanitize=none'],
)

# The plain loop, as other toolchains would build it: flags to compile, and to link.
variants = {
  'loop_relro': [[], ['-Wl,-z,relro,-z,now']],
  'loop_no_plt': [['-fno-plt'], []],
  'loop_no_pie': [['-fno-pie'], ['-no-pie']],
}
if get_option('b_sanitize') == 'none' and cc.has_link_argument('-fsanitize=address')
  variants += {'loop_asan': [['-fsanitize=address'], ['-fsanitize=address']]}
endif
foreach name, flags : variants
  executable(name, '../loop.c',
    c_args: flags[0],
    link_args: flags[1],
    dependencies: rig,
  )
endforeach
