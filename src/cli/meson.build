jansson = dependency('jansson', version: '>= 2.11', required: get_option('tools'))
libdw = dependency('libdw', required: get_option('tools'))
libelf = dependency('libelf', required: get_option('tools'))
ncurses = dependency('ncursesw', required: get_option('tools'))
libiberty = cc.find_library('iberty',
  has_headers: 'libiberty/demangle.h',
  required: get_option('tools'),
)
protobuf_c = dependency('libprotobuf-c', required: get_option('tools'))
protoc = find_program('protoc', required: get_option('tools'))
protoc_plugin = find_program('protoc-gen-c', required: get_option('tools'))
zlib = dependency('zlib', required: get_option('tools'))
if not (jansson.found() and libdw.found() and libelf.found() and libiberty.found()
        and ncurses.found() and protobuf_c.found() and protoc.found() and protoc_plugin.found()
        and zlib.found())
  subdir_done()
endif

# Reading a record, apart from the command so that tests can link it.
record_reader = declare_dependency(
  sources: files('record/decode.c', 'record/load.c', 'record/record.c',
                 'record/scratch.c', 'record/source.c',
                 'record/upgrade.c'),
  dependencies: [core, jansson],
)

drm_reader = declare_dependency(
  sources: files('base/message.c', 'base/paths.c', 'base/strings.c', 'gauge/drm.c'),
)

subdir('views/export')
subdir('views/html')

# The command finds the layer by the relative path from bindir to libdir. It takes only OpenCL's
# headers, since `doctor` opens the loader that the program would get.
clqmem = executable('clqmem',
  files(
    'analysis/advice.c',
    'analysis/analysis.c',
    'analysis/changes.c',
    'analysis/replay.c',
    'base/output.c',
    'commands/check.c',
    'commands/command.c',
    'commands/diff.c',
    'commands/doctor/devices.c',
    'commands/doctor/doctor.c',
    'commands/doctor/state.c',
    'commands/doctor/variables.c',
    'commands/formats.c',
    'commands/report.c',
    'commands/report_every.c',
    'commands/run.c',
    'commands/top.c',
    'gauge/nvml.c',
    'launch/answers.c',
    'launch/binary.c',
    'launch/channel.c',
    'launch/child.c',
    'launch/death.c',
    'launch/gather.c',
    'launch/loader.c',
    'launch/obstacles.c',
    'launch/plan.c',
    'launch/probe.c',
    'launch/program.c',
    'launch/session.c',
    'main.c',
    'record/fate.c',
    'record/set.c',
    'symbols/debug_file.c',
    'symbols/debug_lookup.c',
    'symbols/demangle.c',
    'symbols/kernel_names.c',
    'symbols/libraries.c',
    'symbols/lines.c',
    'views/amount.c',
    'views/diff.c',
    'views/diff_owners.c',
    'views/encode.c',
    'views/figure.c',
    'views/job_owners.c',
    'views/json.c',
    'views/naming.c',
    'views/outcome.c',
    'views/owner_table.c',
    'views/pairing.c',
    'views/places.c',
    'views/tally.c',
    'views/text.c',
    'views/top.c',
    'views/top_owners.c',
    'views/trace.c',
    'views/watch.c',
  ),
  html_sources,
  c_args: [
    '-DCLQMEM_BINDIR="@0@"'.format(get_option('prefix') / get_option('bindir')),
    '-DCLQMEM_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
  ],
  dependencies: [
    record_reader, drm_reader, exports, dl, libdw, libelf, libiberty, ncurses, threads,
    opencl.partial_dependency(compile_args: true, includes: true),
  ],
  install: true,
  install_dir: command_dir,
)
