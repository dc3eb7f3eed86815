project('acme', 'c', default_options: ['c_std=c99', 'warning_level=3'])

librulec = dependency('rulec', version: '>= 0.1')
# When cross-compiling, name the build machine's rulec under [binaries] in the native file.
rulec = find_program('rulec', dirs: librulec.get_variable('bindir'), native: true)

rules = custom_target(
  input: 'acme.rule',
  output: 'acme_rules.c',
  depfile: 'acme_rules.c.d',
  command: [rulec, '@INPUT@', '--root', '@CURRENT_SOURCE_DIR@', '--name', 'acme_rules',
            '--depfile', '@DEPFILE@', '-o', '@OUTPUT@'],
)

executable('acme-filter', 'filter.c', rules, dependencies: librulec)
