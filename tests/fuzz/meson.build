# With clang and -fsanitize=fuzzer-no-link these are programs: see scripts/sanitize. Any other
# build only compiles them, so that they keep up with the code that they test.
layer_root = '../../layer'
cli_root = '../../src/cli'
fuzzers = {
  'build_log': core,
  'settings': declare_dependency(
    sources: files(
      layer_root / 'os/file.c',
      layer_root / 'os/process.c',
      layer_root / 'settings.c',
    ),
    include_directories: layer_headers,
    dependencies: core,
  ),
  'record': declare_dependency(
    sources: [
      html_sources,
      files(
        cli_root / 'command.c',
        cli_root / 'record_set.c',
        cli_root / 'report_json.c',
        cli_root / 'report_text.c',
        cli_root / 'trace.c',
      ),
    ],
    dependencies: [record_reader, threads],
  ),
}
foreach name, needs : fuzzers
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable(name, name + '.c', link_args: '-fsanitize=fuzzer', dependencies: needs)
  else
    static_library(name, name + '.c', dependencies: needs.partial_dependency(includes: true))
  endif
endforeach
