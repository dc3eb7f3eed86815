libengine_la_SOURCES += \
	src/engine/term/arithmetic.c \
	src/engine/term/array.c \
	src/engine/term/array.h \
	src/engine/term/axis.c \
	src/engine/term/compare.c \
	src/engine/term/convert.c \
	src/engine/term/equation.c \
	src/engine/term/fields.c \
	src/engine/term/layout.c \
	src/engine/term/list.c \
	src/engine/term/logic.c \
	src/engine/term/pointwise.c \
	src/engine/term/print.c \
	src/engine/term/term.c \
	src/engine/term/term.h
