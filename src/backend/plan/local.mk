libengine_la_SOURCES += \
	src/backend/plan/buffers.c \
	src/backend/plan/build.c \
	src/backend/plan/copies.c \
	src/backend/plan/evaluate.c \
	src/backend/plan/groups.c \
	src/backend/plan/groups.h \
	src/backend/plan/host.c \
	src/backend/plan/kernels.c \
	src/backend/plan/plan.c \
	src/backend/plan/plan.h \
	src/backend/plan/planner.h \
	src/backend/plan/print.c \
	src/backend/plan/recompute.c \
	src/backend/plan/repeats.c \
	src/backend/plan/schedule.c \
	src/backend/plan/stages.c \
	src/backend/plan/tiles.c
