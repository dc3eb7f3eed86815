check_PROGRAMS += tests/graph/test_graph
tests_graph_test_graph_SOURCES = tests/graph/test_graph.c
tests_graph_test_graph_LDADD = $(TEST_LIBS)
