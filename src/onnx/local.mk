libengine_la_SOURCES += \
	src/onnx/external.c \
	src/onnx/onnx.h \
	src/onnx/plan.c \
	src/onnx/plan.h \
	src/onnx/read.c \
	src/onnx/read_graph.c \
	src/onnx/read_node.c \
	src/onnx/read_tensor.c \
	src/onnx/reader.c \
	src/onnx/reader.h \
	src/onnx/sniff.c \
	src/onnx/sniff.h \
	src/onnx/source.c \
	src/onnx/source.h \
	src/onnx/wire.c \
	src/onnx/wire.h \
	src/onnx/write.c \
	src/onnx/write_graph.c \
	src/onnx/write_model.c \
	src/onnx/write_node.c \
	src/onnx/write_tensor.c \
	src/onnx/write_type.c \
	src/onnx/writer.h

ONNX_GENERATED = grammar/onnx.pb-c.c grammar/onnx.pb-c.h
nodist_libengine_la_SOURCES += $(ONNX_GENERATED)
BUILT_SOURCES += $(ONNX_GENERATED)
CLEANFILES += $(ONNX_GENERATED)
EXTRA_DIST += grammar/onnx.proto

# A pattern rule runs once for both of its targets.
grammar/%.pb-c.c grammar/%.pb-c.h: grammar/%.proto
	$(AM_V_GEN)$(MKDIR_P) grammar && $(PROTOC_C) --proto_path=$(srcdir)/grammar --c_out=grammar $*.proto

# So that a single target can be built in a fresh tree too.
$(libengine_la_OBJECTS): | grammar/onnx.pb-c.h
