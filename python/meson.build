pythondir = get_option('pythondir')
if pythondir == '' and not get_option('wheel')
  pythondir = run_command(find_program('python3', native: true), files('site_dir.py'),
    get_option('prefix'), check: true).stdout().strip()
endif
summary('Python package', get_option('prefix') / pythondir)

subdir('clqmem')
