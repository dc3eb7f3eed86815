libengine_la_SOURCES += \
	src/engine/passes/branch.c \
	src/engine/passes/constants.c \
	src/engine/passes/cse.c \
	src/engine/passes/expand.c \
	src/engine/passes/fold.c \
	src/engine/passes/hide.c \
	src/engine/passes/hide.h \
	src/engine/passes/hoist.c \
	src/engine/passes/inline.c \
	src/engine/passes/inline.h \
	src/engine/passes/layout.c \
	src/engine/passes/loadable.c \
	src/engine/passes/margin.c \
	src/engine/passes/opset.c \
	src/engine/passes/opset.h \
	src/engine/passes/opset_node.c \
	src/engine/passes/opset_scan.c \
	src/engine/passes/passes.h \
	src/engine/passes/prepare.c \
	src/engine/passes/prune.c \
	src/engine/passes/share_shapes.c
