libengine_la_SOURCES += \
	src/base/arena.c \
	src/base/arena.h \
	src/base/context.c \
	src/base/context.h \
	src/base/cut.c \
	src/base/cut.h \
	src/base/depfile.c \
	src/base/depfile.h \
	src/base/file.c \
	src/base/file.h \
	src/base/json.c \
	src/base/json.h \
	src/base/path.c \
	src/base/path.h \
	src/base/random.c \
	src/base/random.h \
	src/base/sink.c \
	src/base/str.c \
	src/base/str.h \
	src/base/table.c \
	src/base/table.h \
	src/base/text.c \
	src/base/text.h
