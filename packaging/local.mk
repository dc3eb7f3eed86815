pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/rulec.pc
cmakedir = $(libdir)/cmake/rulec
cmake_DATA = packaging/rulec-config.cmake packaging/rulec-config-version.cmake
aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = m4/rulec.m4
makefiledir = $(pkgdatadir)
dist_makefile_DATA = packaging/rulec.mk
dist_man_MANS = packaging/rulec.1 packaging/rulec-opt.1 packaging/rulec-sim.1

# bash looks for a file of the command's own name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = packaging/rulec packaging/rulec-opt packaging/rulec-sim

CLEANFILES += $(pkgconfig_DATA) $(cmake_DATA) $(completion_DATA)
EXTRA_DIST += $(pkgconfig_DATA:=.in) $(cmake_DATA:=.in) packaging/completion.bash

from_libdir = realpath --canonicalize-missing --no-symlinks --relative-to='$(libdir)'

$(pkgconfig_DATA) $(cmake_DATA): %: %.in Makefile
	$(AM_V_GEN)$(MKDIR_P) packaging && $(SED) \
		-e 's|[@]VERSION@|$(VERSION)|' \
		-e "s|[@]lib_to_prefix@|$$($(from_libdir) '$(prefix)')|" \
		-e "s|[@]lib_to_bin@|$$($(from_libdir) '$(bindir)')|" \
		-e "s|[@]lib_to_include@|$$($(from_libdir) '$(includedir)')|" \
		-e "s|[@]lib_to_data@|$$($(from_libdir) '$(pkgdatadir)')|" $< >$@

$(completion_DATA): packaging/completion.bash
	$(AM_V_GEN)$(MKDIR_P) packaging && cat $< >$@
