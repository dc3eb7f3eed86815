libengine_la_SOURCES += \
	src/model/graph/fact.c \
	src/model/graph/fact.h \
	src/model/graph/graph.c \
	src/model/graph/graph.h \
	src/model/graph/names.c \
	src/model/graph/print.c \
	src/model/graph/print.h \
	src/model/graph/sort.c \
	src/model/graph/verify.c
