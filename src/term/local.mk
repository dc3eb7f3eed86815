libengine_la_SOURCES += \
	src/term/arithmetic.c \
	src/term/array.c \
	src/term/array.h \
	src/term/compare.c \
	src/term/convert.c \
	src/term/fields.c \
	src/term/layout.c \
	src/term/list.c \
	src/term/logic.c \
	src/term/pointwise.c \
	src/term/print.c \
	src/term/term.c \
	src/term/term.h
