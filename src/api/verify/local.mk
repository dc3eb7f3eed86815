libengine_la_SOURCES += \
	src/api/verify/feed.c \
	src/api/verify/feed.h \
	src/api/verify/verify.c \
	src/api/verify/verify.h
