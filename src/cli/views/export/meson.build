pprof_messages = custom_target(
  input: 'pprof.proto',
  output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
  command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
)

exports = declare_dependency(
  sources: [
    files('folded.c', 'gzip.c', 'metrics.c', 'pprof.c', 'prometheus.c', 'selection.c', 'series.c'),
    pprof_messages,
  ],
  dependencies: [protobuf_c, zlib],
)
