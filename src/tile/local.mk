libengine_la_SOURCES += \
	src/tile/buffers.c \
	src/tile/copies.c \
	src/tile/groups.c \
	src/tile/groups.h \
	src/tile/host.c \
	src/tile/kernels.c \
	src/tile/list.c \
	src/tile/lower.c \
	src/tile/lower.h \
	src/tile/plan.c \
	src/tile/plan.h \
	src/tile/planner.h \
	src/tile/primitive.c \
	src/tile/ranges.c \
	src/tile/repeats.c \
	src/tile/schedule.c \
	src/tile/tiles.c
