libengine_la_SOURCES += \
	src/backend/lower/checks.c \
	src/backend/lower/list.c \
	src/backend/lower/lower.c \
	src/backend/lower/lower.h \
	src/backend/lower/pasts.c \
	src/backend/lower/primitive.c \
	src/backend/lower/ranges.c \
	src/backend/lower/unlowered.c \
	src/backend/lower/unlowered.h
