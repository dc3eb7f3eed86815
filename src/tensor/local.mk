libengine_la_SOURCES += \
	src/tensor/arithmetic.c \
	src/tensor/arithmetic.h \
	src/tensor/concat.c \
	src/tensor/convert.c \
	src/tensor/convert.h \
	src/tensor/derive.h \
	src/tensor/dim.c \
	src/tensor/dim.h \
	src/tensor/dim_choice.c \
	src/tensor/dim_divide.c \
	src/tensor/dim_polynomial.c \
	src/tensor/dim_polynomial.h \
	src/tensor/dim_range.c \
	src/tensor/dtype.c \
	src/tensor/dtype.h \
	src/tensor/kernel.h \
	src/tensor/map.c \
	src/tensor/minifloat.c \
	src/tensor/recipe.c \
	src/tensor/recipe.h \
	src/tensor/stream.c \
	src/tensor/tensor.c \
	src/tensor/tensor.h \
	src/tensor/view.c
