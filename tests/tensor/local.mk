
check_PROGRAMS += tests/tensor/test_dim
tests_tensor_test_dim_SOURCES = tests/tensor/test_dim.c
tests_tensor_test_dim_LDADD = $(TEST_LIBS)
