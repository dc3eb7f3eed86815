libengine_la_SOURCES += \
	src/backend/select/functions.c \
	src/backend/select/partitions.c \
	src/backend/select/select.c \
	src/backend/select/select.h
