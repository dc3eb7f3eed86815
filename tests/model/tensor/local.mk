
check_PROGRAMS += tests/model/dim/test_dim
tests_model_dim_test_dim_SOURCES = tests/model/dim/test_dim.c
tests_model_dim_test_dim_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/model/tensor/test_derive
tests_model_tensor_test_derive_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/model/tensor/test_dtype
tests_model_tensor_test_dtype_LDADD = $(TEST_LIBS)

# For bench/tensor_loops.py, and built only on request.
EXTRA_PROGRAMS += bench/tensor_loops
bench_tensor_loops_LDADD = libengine.la
CLEANFILES += bench/tensor_loops$(EXEEXT)
EXTRA_DIST += bench/tensor_loops.py
