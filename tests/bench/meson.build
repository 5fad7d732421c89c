# The workloads that bench.py runs. One whose library is missing is left out, and its row skipped.
workloads = {
  'enqueue': declare_dependency(),
  'flat': declare_dependency(),
  'allocate': cc.find_library('stdc++', required: false),
  'gemm': cc.find_library('clblast', has_headers: 'clblast_c.h', required: false),
}
stopwatch = static_library('stopwatch', 'stopwatch.c', dependencies: rig)
foreach name, needs : workloads
  if needs.found()
    executable(name, name + '.c', link_with: stopwatch, dependencies: [rig, needs])
  endif
endforeach
shared_module('nothing', 'nothing.c', dependencies: opencl_headers)
