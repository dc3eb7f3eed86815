libengine_la_SOURCES += \
	src/tensor/dim.c \
	src/tensor/dim.h \
	src/tensor/dim_choice.c \
	src/tensor/dim_divide.c \
	src/tensor/dim_polynomial.c \
	src/tensor/dim_polynomial.h \
	src/tensor/dim_range.c
