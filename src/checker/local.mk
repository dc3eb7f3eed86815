# rulec test and rulec check. Like the compiler, they are not part of librulec.
noinst_LTLIBRARIES += libchecker.la
libchecker_la_SOURCES = \
	src/checker/compare_values.c \
	src/checker/compare_values.h \
	src/checker/feed.c \
	src/checker/feed.h \
	src/checker/harness.c \
	src/checker/harness.h \
	src/checker/print.c \
	src/checker/print.h \
	src/checker/random.c \
	src/checker/random.h \
	src/checker/search/case.c \
	src/checker/search/case.h \
	src/checker/search/case_graph.c \
	src/checker/search/check.c \
	src/checker/search/check.h \
	src/checker/search/example.c \
	src/checker/search/example.h \
	src/checker/search/generate.c \
	src/checker/search/generator.c \
	src/checker/search/generator.h \
	src/checker/search/hint.c \
	src/checker/search/ill_defined.c \
	src/checker/search/ill_defined.h \
	src/checker/search/mutate.c \
	src/checker/search/operand.c \
	src/checker/search/operands.h \
	src/checker/search/operands_layout.c \
	src/checker/search/operands_numeric.c \
	src/checker/search/run_case.c \
	src/checker/search/run_case.h \
	src/checker/search/search.c \
	src/checker/search/search.h \
	src/checker/search/shrink.c \
	src/checker/test/compare_graphs.c \
	src/checker/test/compare_graphs.h \
	src/checker/test/test.c \
	src/checker/test/test.h \
	src/checker/test_model.c \
	src/checker/test_model.h
