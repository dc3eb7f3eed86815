libengine_la_SOURCES += \
	src/ops/apply.c \
	src/ops/apply.h \
	src/ops/binary.c \
	src/ops/call.c \
	src/ops/call.h \
	src/ops/cast.c \
	src/ops/constant.c \
	src/ops/control.c \
	src/ops/control.h \
	src/ops/elementwise.c \
	src/ops/elementwise.h \
	src/ops/evaluate.c \
	src/ops/evaluate_control.c \
	src/ops/evaluator.h \
	src/ops/families.def \
	src/ops/gather.c \
	src/ops/generate.c \
	src/ops/infer.c \
	src/ops/infer.h \
	src/ops/layout.c \
	src/ops/logic.c \
	src/ops/move.c \
	src/ops/move.h \
	src/ops/op_ids.h \
	src/ops/pack.c \
	src/ops/pad.c \
	src/ops/quantize.c \
	src/ops/reshape.c \
	src/ops/resolve.c \
	src/ops/scatter.c \
	src/ops/sequence.c \
	src/ops/signature.c \
	src/ops/signature.h \
	src/ops/signature_table.c \
	src/ops/signature_table.inc \
	src/ops/slice.c \
	src/ops/unary.c

EXTRA_DIST += scripts/generate_signatures.py
