# These need neither OpenCL nor Check, so that scripts/cross can run them on AArch64.
cxx_library = ['-Wl,--no-as-needed', '-l:libstdc++.so.6']
if not cc.has_multi_link_arguments(cxx_library)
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

test_heap = executable('test_heap', 'test_heap.c',
  files(
    '../../layer/heap/blocks.c',
    '../../layer/heap/drivers.c',
    '../../layer/heap/hooks.c',
    '../../layer/heap/notes.c',
    '../../layer/heap/slots.c',
    '../../layer/os/clock.c',
    '../../layer/os/image.c',
    '../../layer/os/lock.c',
    '../../layer/store/pool.c',
    '../../layer/store/table.c',
  ),
  include_directories: layer_headers,
  dependencies: [core, dl, threads],
)
foreach name : ['lazy', 'partial_relro', 'full_relro', 'no_plt']
  test('heap_' + name, test_heap,
    args: [stand_ins[name].full_path(), 'liblater.so', stand_ins['bystander'].full_path()],
    depends: [stand_ins[name], stand_ins['later'], stand_ins['bystander']],
    suite: 'heap',
    timeout: 120,
  )
endforeach
