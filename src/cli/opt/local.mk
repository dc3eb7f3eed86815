# The command line is a library, so that a toolchain's own optimizer can have it too.
lib_LIBRARIES = librulec-opt.a
librulec_opt_a_SOURCES = \
	src/cli/opt/arguments.c \
	src/cli/opt/arguments.h \
	src/cli/opt/console.c \
	src/cli/opt/console.h \
	src/cli/opt/optimizer_main.c

# Linked statically, it starts sooner and runs from wherever it is copied to.
bin_PROGRAMS += rulec-opt
rulec_opt_SOURCES = src/cli/opt/rulec_opt.c
rulec_opt_LDADD = librulec-opt.a librulec.la
rulec_opt_LDFLAGS = -static $(PACK_RELOCATIONS)
