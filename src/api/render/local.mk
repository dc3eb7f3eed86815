libengine_la_SOURCES += \
	src/api/render/dot.c \
	src/api/render/render.h \
	src/api/render/report.c \
	src/api/render/text.c
