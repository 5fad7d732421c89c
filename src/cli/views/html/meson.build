# The page's style and script are built into the command. The script's files are joined in this
# order into one module, so each sees the names of the others.
page_assets = {
  'page_style.inc': files('page.css'),
  'page_script.inc': files(
    'format.js',
    'dom.js',
    'table.js',
    'sites.js',
    'owners.js',
    'stacks.js',
    'causes.js',
    'plot.js',
    'timeline.js',
    'flame.js',
    'explorer.js',
    'devices.js',
    'findings.js',
    'savings.js',
    'tables.js',
    'job.js',
    'main.js',
  ),
}

html_sources = files('data.c', 'page.c')
foreach name, inputs : page_assets
  html_sources += custom_target(
    input: inputs,
    output: name,
    command: [find_program('embed.sh'), '@INPUT@'],
    capture: true,
  )
endforeach
