libengine_la_SOURCES += \
	src/ops/apply.c \
	src/ops/apply.h \
	src/ops/call.c \
	src/ops/call.h \
	src/ops/constant.c \
	src/ops/control.c \
	src/ops/control.h \
	src/ops/evaluate.c \
	src/ops/evaluate_control.c \
	src/ops/evaluator.h \
	src/ops/families.def \
	src/ops/infer.c \
	src/ops/infer.h \
	src/ops/op_ids.h \
	src/ops/resolve.c \
	src/ops/signature.c \
	src/ops/signature.h \
	src/ops/signature_table.c \
	src/ops/signature_table.inc

EXTRA_DIST += scripts/generate_signatures.py
