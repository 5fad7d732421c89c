# Unoptimized, so that each function keeps its frame and a test can find a line by its name.
foreach name : ['growing', 'healthy', 'leaks', 'lines', 'verdicts', 'waste']
  executable(name, name + '.c', 'work.c',
    dependencies: rig,
    override_options: ['optimization=0'],
  )
endforeach
