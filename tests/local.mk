# A Check program a folder. Each links this, which has main().
check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/support.c tests/support/support.h
TEST_LIBS = tests/libsupport.la libengine.la $(CHECK_LIBS)

AM_TESTS_ENVIRONMENT = export top_srcdir='$(abs_srcdir)' top_builddir='$(abs_builddir)';
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = $(SHELL)
EXTRA_DIST += tests/support/lib.sh
TESTS += $(check_PROGRAMS)

include tests/base/local.mk
include tests/model/tensor/local.mk
include tests/model/graph/local.mk
include tests/model/ops/local.mk
include tests/model/onnx/local.mk
include tests/engine/local.mk
include tests/backend/local.mk
include tests/compiler/local.mk
include tests/checker/local.mk
include tests/api/local.mk
