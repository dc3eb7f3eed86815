libengine_la_SOURCES += \
	src/backend/pad/build.c \
	src/backend/pad/compute.c \
	src/backend/pad/feed.c \
	src/backend/pad/index.c \
	src/backend/pad/move.c \
	src/backend/pad/pad.c \
	src/backend/pad/pad.h \
	src/backend/pad/padder.h \
	src/backend/pad/quantized.c
