check_PROGRAMS += tests/model/graph/test_graph
tests_model_graph_test_graph_SOURCES = tests/model/graph/test_graph.c
tests_model_graph_test_graph_LDADD = $(TEST_LIBS)
