bin_PROGRAMS += rulec
rulec_SOURCES = \
	src/cli/rulec/check.c \
	src/cli/rulec/command.c \
	src/cli/rulec/command.h \
	src/cli/rulec/compile.c \
	src/cli/rulec/doc.c \
	src/cli/rulec/module.c \
	src/cli/rulec/module.h \
	src/cli/rulec/prove.c \
	src/cli/rulec/rulec.c \
	src/cli/rulec/test.c \
	src/cli/rulec/toolchain.c \
	src/cli/rulec/toolchain.h \
	src/cli/rulec/verdicts.c \
	src/cli/rulec/verdicts.h
# Rules that rulec loads as a module call back into it, so it has every object of the engine.
rulec_LDADD = libchecker.la libcompiler.la $(filter src/engine/%,$(libengine_la_OBJECTS)) \
	libengine.la -ldl
rulec_LDFLAGS = -export-dynamic
EXTRA_rulec_DEPENDENCIES = | .sources

# A library that was built with a sanitizer or for coverage links only with the same flags.
TOOLCHAIN_CPPFLAGS = \
	-DRC_BINDIR='"$(bindir)"' -DRC_LIBDIR='"$(libdir)"' -DRC_INCLUDEDIR='"$(includedir)"' \
	-DRC_RULESDIR='"$(rulesdir)"' -DRC_BUILD_CC='"$(CC)"' \
	-DRC_LIBS='"$(filter -fsanitize% --coverage -L% -pthread,$(CFLAGS) $(LDFLAGS)) $(libengine_la_LIBADD) $(LIBS)"'
src/cli/rulec/toolchain.$(OBJEXT) tidy: private AM_CPPFLAGS += $(TOOLCHAIN_CPPFLAGS)
src/cli/rulec/toolchain.$(OBJEXT): Makefile

# By this link, a rulec that is not installed finds the headers and the stock rules.
.sources:
	$(AM_V_at)ln -sfn $(srcdir) $@
CLEANFILES += .sources
