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

# Starting a program under the layer: `run` and `doctor`. They find the layer by the way from one
# of these directories to the other, and open a loader themselves, so they link none.
launcher = declare_dependency(
  sources: files(
    'doctor/devices.c',
    'doctor/doctor.c',
    'doctor/probe.c',
    'doctor/variables.c',
    'launch/binary.c',
    'launch/child.c',
    'launch/loader.c',
    'launch/outcome.c',
    'launch/paths.c',
    'launch/plan.c',
    'launch/program.c',
    'launch/session.c',
    'run.c',
  ),
  compile_args: [
    '-DCLQMEM_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
    '-DCLQMEM_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
  ],
  dependencies: [dl, opencl.partial_dependency(compile_args: true, includes: true)],
)

clqmem = executable('clqmem',
  files(
    'check.c',
    'command.c',
    'debug_file.c',
    'debug_lookup.c',
    'diff.c',
    'figure.c',
    'lines.c',
    'main.c',
    'naming.c',
    'output.c',
    'pairing.c',
    'record_set.c',
    'report.c',
    'report_json.c',
    'report_text.c',
    'top.c',
    'top_view.c',
    'trace.c',
  ),
  html_sources,
  dependencies: [launcher, record_reader, libdw, libelf, ncurses, threads],
  install: true,
)
