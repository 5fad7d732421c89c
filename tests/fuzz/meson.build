# With clang and -fsanitize=fuzzer-no-link these are programs: see scripts/sanitize. Any other
# build only compiles them, so that they keep up with the code that they test.
command_parts = declare_dependency(
  link_with: static_library('command_parts', objects: clqmem.extract_all_objects(recursive: false)),
  dependencies: [core, jansson, libdw, libelf, libiberty, threads],
)
fuzzers = {'build_log': core, 'record': command_parts, 'settings': layer_parts}
foreach name, needs : fuzzers
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable(name, name + '.c', link_args: '-fsanitize=fuzzer', dependencies: needs)
  else
    static_library(name, name + '.c', dependencies: needs)
  endif
endforeach
