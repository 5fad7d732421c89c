# For tests/e2e/test_safety_linking.py, which also builds `workers` with each compiler's sanitizer.
executable('workers', 'workers.c', dependencies: rig)
executable('two_platforms', 'two_platforms.c', dependencies: rig)
foreach name : ['beside_dlopen', 'beside_fork']
  executable(name, name + '.c', dependencies: rig, export_dynamic: true)
endforeach
shared_module('registering', 'registering.c')

# Flags to compile, and to link. A sanitizer's calls would fault before the module is relocated.
relocating = {
  'sealed': ['-fno-plt', '-Wl,-z,relro,-z,now'],
  'unsealed': ['-fplt', '-Wl,-z,norelro,-z,lazy'],
}
foreach name, flags : relocating
  shared_module(name, 'registering.c',
    c_args: ['-DWHILE_RELOCATING', '-fno-sanitize=all', flags[0]],
    link_args: flags[1],
  )
endforeach
