libengine_la_SOURCES += \
	src/backend/loop/body.c \
	src/backend/loop/choose.c \
	src/backend/loop/cut.c \
	src/backend/loop/demand.c \
	src/backend/loop/loop.h \
	src/backend/loop/nest.c \
	src/backend/loop/region.c \
	src/backend/loop/statements.c \
	src/backend/loop/strip.c
