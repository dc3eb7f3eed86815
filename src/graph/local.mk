libengine_la_SOURCES += \
	src/graph/fact.c \
	src/graph/fact.h \
	src/graph/graph.c \
	src/graph/graph.h \
	src/graph/names.c \
	src/graph/sort.c
