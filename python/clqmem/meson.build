modules = [
  '__init__.py',
  '_command.py',
  '_layer.py',
  '_loader.py',
  '_phase.py',
  '_sizes.py',
  '_text.py',
  'py.typed',
  'pytest_plugin.py',
]
if get_option('wheel')
  python.install_sources(modules, subdir: 'clqmem', pure: false)
  subdir_done()
endif

# Copied, so that PYTHONPATH=build/python gives a package that finds the build tree's layer.
package_dir = get_option('prefix') / pythondir / 'clqmem'

foreach file : modules
  configure_file(input: file, output: file, copy: true, install_dir: package_dir)
endforeach

configure_file(
  input: 'installed.txt.in',
  output: 'installed.txt',
  configuration: {'package': package_dir, 'libdir': get_option('prefix') / get_option('libdir')},
  install_dir: package_dir,
)
