ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) -I. $(PROTOBUF_C_CFLAGS)
# Without fused multiply-adds, folded weights have the same bits on every machine.
AM_CFLAGS = -std=c11 -Wall -Wextra -fvisibility=hidden -ffp-contract=off
# These let loops over weights be vectorized, and change no result.
AM_CFLAGS += -ftree-vectorize -fno-math-errno -fno-trapping-math
# Calls of the C library take one jump fewer.
AM_CFLAGS += -fno-plt
# An exported function may be inlined in its own file.
AM_CFLAGS += -fno-semantic-interposition
# Compile each file once: the static library is made of the shared one's objects.
AM_LIBTOOLFLAGS = --tag=disable-static
ARFLAGS = cr

# Each folder's local.mk adds to these.
bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
include_HEADERS = src/rulec.h src/rulec_match.h src/rulec_dim.h src/rulec_functions.def
lib_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy CONTRIBUTING.md LICENSE NEWS.md README.md \
	MANIFEST.in pyproject.toml setup.py \
	bench docs examples python scripts tests/compatibility tests/interop
TESTS =

# librulec without the stock rules, which rulec has to exist to compile.
noinst_LTLIBRARIES = libengine.la
libengine_la_SOURCES =
nodist_libengine_la_SOURCES =
libengine_la_LIBADD = $(PROTOBUF_C_LIBS) -lm

include src/base/local.mk
include src/model/local.mk
include src/engine/local.mk
include src/backend/local.mk
include codegen/pypto/local.mk
include src/compiler/local.mk
include codegen/matcher/local.mk
include src/checker/local.mk
include rules/local.mk
include src/api/local.mk
include src/cli/rulec/local.mk
include src/cli/opt/local.mk
include python/rulec/sim/local.mk
include editors/local.mk
include packaging/local.mk
include tests/local.mk

dist-hook:
	find $(distdir) \( -name __pycache__ -o -name '*.egg-info' \) -prune -exec rm -rf {} +

# make tidy FILES='src/base/arena.c ...'
tidy: $(BUILT_SOURCES)
	clang-tidy --quiet $(FILES:%=$(srcdir)/%) -- -std=c11 -fno-caret-diagnostics \
		$(DEFS) $(AM_CPPFLAGS) $(TOOLCHAIN_CPPFLAGS) $(CHECK_CFLAGS)
.PHONY: tidy
