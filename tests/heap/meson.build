# An archive of the layer's objects, from which a test's link takes only those that it needs.
layer_parts = declare_dependency(
  link_with: static_library('layer_parts', objects: layer.extract_all_objects(recursive: false)),
  compile_args: layer_arguments,
  include_directories: layer_headers,
  dependencies: [core, dl, threads, opencl.partial_dependency(compile_args: true)],
)

executable('room', 'room.c', dependencies: layer_parts) # for tests/e2e/test_cgroups.py

# These need neither a loader nor Check, so that scripts/cross can run them on AArch64.
relays = []
foreach name, bytes : { 'relay': '200', 'twin_relay': '200', 'other_relay': '400' }
  relays += shared_module(name, 'relay.c', c_args: '-DROOM_BYTES=' + bytes)
endforeach
test('unwind',
  executable('test_unwind', 'test_unwind.c',
    c_args: cc.get_supported_arguments('-mbranch-protection=standard'),
    dependencies: layer_parts,
  ),
  args: [relays[0].full_path(), relays[1].full_path(), relays[2].full_path()],
  depends: relays,
  suite: 'heap',
)

cxx_library = ['-Wl,--no-as-needed', '-l:libstdc++.so.6']
if not cc.has_multi_link_arguments(cxx_library)
  assert(not get_option('tests').enabled(), 'the heap tests need libstdc++.so.6')
  warning('libstdc++.so.6 is missing, so the heap tests are left out')
  subdir_done()
endif

# Flags to compile, and to link.
stand_in_flags = {
  'lazy': [[], ['-Wl,-z,lazy,-z,norelro']],
  'partial_relro': [[], ['-Wl,-z,lazy,-z,relro']],
  'full_relro': [[], ['-Wl,-z,now,-z,relro']],
  'no_plt': [['-fno-plt'], ['-Wl,-z,relro']],
  'later': [[], []],
  'bystander': [[], []],
}
stand_ins = {}
foreach name, flags : stand_in_flags
  stand_ins += {
    name: shared_module(name, 'stand_in.c',
      c_args: ['-fno-builtin', flags[0]],
      link_args: [cxx_library, flags[1]],
      build_rpath: '$ORIGIN',
      dependencies: dl,
    ),
  }
endforeach

test_heap = executable('test_heap', 'test_heap.c', dependencies: layer_parts, export_dynamic: true)
foreach name : ['lazy', 'partial_relro', 'full_relro', 'no_plt']
  test('heap_' + name, test_heap,
    args: [stand_ins[name].full_path(), 'liblater.so', stand_ins['bystander'].full_path()],
    depends: [stand_ins[name], stand_ins['later'], stand_ins['bystander']],
    suite: 'heap',
    timeout: 120,
  )
endforeach
