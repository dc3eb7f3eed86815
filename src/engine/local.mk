libengine_la_SOURCES += \
	src/engine/constants.c \
	src/engine/declared_op.c \
	src/engine/driver.c \
	src/engine/driver.h \
	src/engine/edit.c \
	src/engine/order.c \
	src/engine/record.c \
	src/engine/rewriter.h \
	src/engine/rounding.c \
	src/engine/rulebook.c \
	src/engine/rulebook.h \
	src/engine/worklist.c

include src/engine/match/local.mk
include src/engine/passes/local.mk
include src/engine/term/local.mk
