check_PROGRAMS += tests/engine/term/test_term
tests_engine_term_test_term_SOURCES = tests/engine/term/test_term.c
tests_engine_term_test_term_LDADD = $(TEST_LIBS)
