jansson = dependency('jansson', version: '>= 2.11', required: get_option('tools'))
libdw = dependency('libdw', required: get_option('tools'))
libelf = dependency('libelf', required: get_option('tools'))
ncurses = dependency('ncursesw', required: get_option('tools'))
if not (jansson.found() and libdw.found() and libelf.found() and ncurses.found())
  subdir_done()
endif

# Reading a record, apart from the command so that tests can link it.
record_reader = declare_dependency(
  sources: files('record.c', 'record_decode.c', 'record_source.c'),
  dependencies: [core, jansson],
)

subdir('html')

clqmem = executable('clqmem',
  files(
    'command.c',
    'lines.c',
    'main.c',
    'output.c',
    'record_set.c',
    'report.c',
    'report_json.c',
    'report_text.c',
    'trace.c',
  ),
  html_sources,
  dependencies: [record_reader, libdw, libelf, ncurses, threads],
  install: true,
)
