TESTS += tests/backend/lower.sh
EXTRA_DIST += tests/backend/cases tests/backend/lower.sh

check_PROGRAMS += tests/backend/test_kernel_ir
tests_backend_test_kernel_ir_SOURCES = tests/backend/test_kernel_ir.c
tests_backend_test_kernel_ir_LDADD = $(TEST_LIBS)
