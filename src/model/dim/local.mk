libengine_la_SOURCES += \
	src/model/dim/choice.c \
	src/model/dim/dim.c \
	src/model/dim/dim.h \
	src/model/dim/divide.c \
	src/model/dim/parse.c \
	src/model/dim/polynomial.c \
	src/model/dim/polynomial.h \
	src/model/dim/range.c
