libengine_la_SOURCES += \
	src/model/tensor/arithmetic.c \
	src/model/tensor/arithmetic.h \
	src/model/tensor/concat.c \
	src/model/tensor/convert.c \
	src/model/tensor/convert.h \
	src/model/tensor/derive.h \
	src/model/tensor/dtype.c \
	src/model/tensor/dtype.h \
	src/model/tensor/kernel.h \
	src/model/tensor/map.c \
	src/model/tensor/minifloat.c \
	src/model/tensor/recipe.c \
	src/model/tensor/recipe.h \
	src/model/tensor/stream.c \
	src/model/tensor/tensor.c \
	src/model/tensor/tensor.h \
	src/model/tensor/view.c
