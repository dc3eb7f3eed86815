libengine_la_SOURCES += \
	src/rewrite/attempt.c \
	src/rewrite/attempt.h \
	src/rewrite/branch.c \
	src/rewrite/build.c \
	src/rewrite/commit.c \
	src/rewrite/common.c \
	src/rewrite/constants.c \
	src/rewrite/declare.c \
	src/rewrite/defaults.c \
	src/rewrite/driver.c \
	src/rewrite/edit.c \
	src/rewrite/explain.c \
	src/rewrite/fold.c \
	src/rewrite/operand.c \
	src/rewrite/order.c \
	src/rewrite/pattern.c \
	src/rewrite/record.c \
	src/rewrite/replace.c \
	src/rewrite/require.c \
	src/rewrite/rewrite.h \
	src/rewrite/rewriter.h \
	src/rewrite/rulebook.c \
	src/rewrite/rulebook.h \
	src/rewrite/shapes.c \
	src/rewrite/spell.c \
	src/rewrite/upgrade.c \
	src/rewrite/worklist.c
