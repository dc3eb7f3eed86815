# rulec test and rulec check. Like the compiler, they are not part of librulec.
noinst_LTLIBRARIES += libcheck.la
libcheck_la_SOURCES = \
	src/check/advice.h \
	src/check/advice_layout.c \
	src/check/advice_numeric.c \
	src/check/check.c \
	src/check/check.h \
	src/check/doubt.c \
	src/check/doubt.h \
	src/check/example.c \
	src/check/example.h \
	src/check/feed.c \
	src/check/feed.h \
	src/check/harness.c \
	src/check/harness.h \
	src/check/hint.c \
	src/check/invent.c \
	src/check/judge.c \
	src/check/judge.h \
	src/check/mutate.c \
	src/check/operand.c \
	src/check/print.c \
	src/check/print.h \
	src/check/random.c \
	src/check/random.h \
	src/check/realize.c \
	src/check/same.c \
	src/check/same.h \
	src/check/search.c \
	src/check/search.h \
	src/check/simplify.c \
	src/check/sketch.c \
	src/check/sketch.h \
	src/check/specimen.c \
	src/check/specimen.h \
	src/check/studio.c \
	src/check/studio.h \
	src/check/test.c \
	src/check/test.h \
	src/check/trial.c \
	src/check/trial.h
