check_PROGRAMS += tests/engine/test_self_check
tests_engine_test_self_check_SOURCES = tests/engine/test_self_check.c $(API_TEST_SOURCES)
tests_engine_test_self_check_LDADD = librules.la $(TEST_LIBS)
tests_engine_test_self_check_LDFLAGS = \
	-Wl,--wrap=rc_node_set_input,--wrap=rc_node_set_output,--wrap=rc_node_unlink
EXTRA_DIST += tests/engine/cases

include tests/engine/term/local.mk
