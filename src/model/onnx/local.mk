libengine_la_SOURCES += \
	src/model/onnx/declared.c \
	src/model/onnx/declared.h \
	src/model/onnx/external.c \
	src/model/onnx/onnx.h \
	src/model/onnx/output.c \
	src/model/onnx/output.h \
	src/model/onnx/read.c \
	src/model/onnx/read_graph.c \
	src/model/onnx/read_node.c \
	src/model/onnx/read_tensor.c \
	src/model/onnx/reader.c \
	src/model/onnx/reader.h \
	src/model/onnx/sniff.c \
	src/model/onnx/sniff.h \
	src/model/onnx/source.c \
	src/model/onnx/source.h \
	src/model/onnx/survey.c \
	src/model/onnx/survey.h \
	src/model/onnx/wire.c \
	src/model/onnx/wire.h \
	src/model/onnx/write.c \
	src/model/onnx/write_graph.c \
	src/model/onnx/write_model.c \
	src/model/onnx/write_node.c \
	src/model/onnx/write_tensor.c \
	src/model/onnx/write_type.c \
	src/model/onnx/writer.h
