# rulec test and rulec check. Like the compiler, they are not part of librulec.
noinst_LTLIBRARIES += libcheck.la
libcheck_la_SOURCES = \
	src/check/example.c \
	src/check/example.h \
	src/check/feed.c \
	src/check/feed.h \
	src/check/harness.c \
	src/check/harness.h \
	src/check/judge.c \
	src/check/judge.h \
	src/check/print.c \
	src/check/print.h \
	src/check/random.c \
	src/check/random.h \
	src/check/same.c \
	src/check/same.h \
	src/check/specimen.c \
	src/check/specimen.h \
	src/check/test.c \
	src/check/test.h
