libcompiler_la_SOURCES += \
	codegen/matcher/clause.c \
	codegen/matcher/condition.c \
	codegen/matcher/declaration.c \
	codegen/matcher/def.c \
	codegen/matcher/demand.c \
	codegen/matcher/emit.h \
	codegen/matcher/emitter.c \
	codegen/matcher/expression.c \
	codegen/matcher/formula.c \
	codegen/matcher/outline.c \
	codegen/matcher/pattern.c \
	codegen/matcher/rules.c \
	codegen/matcher/share.c \
	codegen/matcher/types.c \
	codegen/matcher/variants.c
