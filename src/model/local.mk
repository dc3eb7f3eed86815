libengine_la_SOURCES += src/model/stage.c src/model/stage.h

include src/model/dim/local.mk
include src/model/graph/local.mk
include src/model/onnx/local.mk
include src/model/ops/local.mk
include src/model/tensor/local.mk

ONNX_GENERATED = grammar/onnx.pb-c.c grammar/onnx.pb-c.h
nodist_libengine_la_SOURCES += $(ONNX_GENERATED)
BUILT_SOURCES += $(ONNX_GENERATED)
CLEANFILES += $(ONNX_GENERATED)
EXTRA_DIST += grammar/onnx.proto scripts/generate_signatures.py

# A pattern rule runs once for both of its targets.
grammar/%.pb-c.c grammar/%.pb-c.h: grammar/%.proto
	$(AM_V_GEN)$(MKDIR_P) grammar && $(PROTOC_C) --proto_path=$(srcdir)/grammar --c_out=grammar $*.proto

# So that a single target can be built in a fresh tree too.
$(libengine_la_OBJECTS): | grammar/onnx.pb-c.h
