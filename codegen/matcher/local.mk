libcompiler_la_SOURCES += \
	codegen/matcher/declaration.c \
	codegen/matcher/emit.h \
	codegen/matcher/emitter.c \
	codegen/matcher/expression.c \
	codegen/matcher/outline.c \
	codegen/matcher/pattern.c \
	codegen/matcher/rules.c
