bin_PROGRAMS += rulec
rulec_SOURCES = \
	src/cli/check.c \
	src/cli/command.c \
	src/cli/command.h \
	src/cli/compile.c \
	src/cli/doc.c \
	src/cli/module.c \
	src/cli/module.h \
	src/cli/rulec.c \
	src/cli/test.c \
	src/cli/toolchain.c \
	src/cli/toolchain.h
rulec_LDADD = libcheck.la liblang.la libengine.la -ldl
# Rules that rulec loads as a module call back into it.
rulec_LDFLAGS = -export-dynamic
EXTRA_rulec_DEPENDENCIES = | .sources

# A library that was built with a sanitizer or for coverage links only with the same flags.
TOOLCHAIN_CPPFLAGS = \
	-DRC_BINDIR='"$(bindir)"' -DRC_LIBDIR='"$(libdir)"' -DRC_INCLUDEDIR='"$(includedir)"' \
	-DRC_RULESDIR='"$(rulesdir)"' -DRC_BUILD_CC='"$(CC)"' \
	-DRC_LIBS='"$(filter -fsanitize% --coverage -L% -pthread,$(CFLAGS) $(LDFLAGS)) $(libengine_la_LIBADD) $(LIBS)"'
src/cli/toolchain.$(OBJEXT) tidy: private AM_CPPFLAGS += $(TOOLCHAIN_CPPFLAGS)
src/cli/toolchain.$(OBJEXT): Makefile

# By this link, a rulec that is not installed finds the headers and the stock rules.
.sources:
	$(AM_V_at)ln -sfn $(srcdir) $@
CLEANFILES += .sources
