libengine_la_SOURCES += \
	src/api/compare.c \
	src/api/compare.h \
	src/api/describe.c \
	src/api/feed.c \
	src/api/feed.h \
	src/api/history.c \
	src/api/history.h \
	src/api/job.c \
	src/api/job.h \
	src/api/load.c \
	src/api/optimize.c \
	src/api/optimizer.c \
	src/api/options.c \
	src/api/options.h \
	src/api/ports.c \
	src/api/ports.h \
	src/api/render.h \
	src/api/render_dot.c \
	src/api/render_report.c \
	src/api/render_text.c \
	src/api/save.c \
	src/api/verify.c \
	src/api/verify.h
