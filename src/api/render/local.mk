libengine_la_SOURCES += \
	src/api/render/dot.c \
	src/api/render/render.h \
	src/api/render/report.c
