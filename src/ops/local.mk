libengine_la_SOURCES += \
	src/ops/call.h \
	src/ops/infer.h \
	src/ops/op_ids.h \
	src/ops/resolve.c \
	src/ops/signature.c \
	src/ops/signature.h \
	src/ops/signature_table.c \
	src/ops/signature_table.inc

EXTRA_DIST += scripts/generate_signatures.py
