libengine_la_SOURCES += \
	src/backend/ir/evaluate.c \
	src/backend/ir/ir.h \
	src/backend/ir/print.c \
	src/backend/ir/verify.c
