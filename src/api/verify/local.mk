libengine_la_SOURCES += \
	src/api/verify/climb.c \
	src/api/verify/climb.h \
	src/api/verify/cone.c \
	src/api/verify/cone.h \
	src/api/verify/grade.c \
	src/api/verify/inputs.c \
	src/api/verify/inputs.h \
	src/api/verify/npy.c \
	src/api/verify/npy.h \
	src/api/verify/run.c \
	src/api/verify/run.h \
	src/api/verify/search.c \
	src/api/verify/search.h \
	src/api/verify/shadows.c \
	src/api/verify/shadows.h \
	src/api/verify/verify.c \
	src/api/verify/verify.h
