# The rule compiler. It is not part of librulec, which only runs compiled rules.
noinst_LTLIBRARIES += libcompiler.la
libcompiler_la_SOURCES = \
	src/compiler/analyze/analyzer.c \
	src/compiler/analyze/atom.c \
	src/compiler/analyze/chip.c \
	src/compiler/analyze/clause.c \
	src/compiler/analyze/comprehension.c \
	src/compiler/analyze/default.c \
	src/compiler/analyze/expand.c \
	src/compiler/analyze/expression.c \
	src/compiler/analyze/expression.h \
	src/compiler/analyze/function.c \
	src/compiler/analyze/node.c \
	src/compiler/analyze/op.c \
	src/compiler/analyze/pass.c \
	src/compiler/analyze/pattern.c \
	src/compiler/analyze/requirement.c \
	src/compiler/analyze/rule.c \
	src/compiler/analyze/scope.c \
	src/compiler/analyze/scope.h \
	src/compiler/analyze/statement.h \
	src/compiler/analyze/subscript.c \
	src/compiler/analyze/test.c \
	src/compiler/analyze/types.c \
	src/compiler/compile.c \
	src/compiler/compile.h \
	src/compiler/lint/fields.c \
	src/compiler/lint/lint.c \
	src/compiler/lint/subsumes.c \
	src/compiler/lint/subsumes.h \
	src/compiler/syntax/ast.c \
	src/compiler/syntax/ast.h \
	src/compiler/syntax/diagnostic.c \
	src/compiler/syntax/diagnostic.h \
	src/compiler/syntax/parser.h \
	src/compiler/syntax/source.c \
	src/compiler/syntax/source.h \
	src/compiler/syntax/syntax.c \
	src/compiler/syntax/syntax.h \
	src/compiler/syntax/syntax_error.c

# These are in the tarball, so that it builds without flex and bison.
GRAMMAR_GENERATED = grammar/rule.tab.c grammar/rule.tab.h grammar/rule.lex.c
libcompiler_la_SOURCES += $(GRAMMAR_GENERATED)
EXTRA_DIST += grammar/rule.l grammar/rule.y
MAINTAINERCLEANFILES = $(GRAMMAR_GENERATED)

grammar/%.tab.c grammar/%.tab.h: grammar/%.y
	$(AM_V_GEN)$(MKDIR_P) grammar && $(BISON) -Wall --no-lines -d -o grammar/$*.tab.c $<

grammar/rule.lex.c: grammar/rule.l
	$(AM_V_GEN)$(MKDIR_P) grammar && $(FLEX) --noline -o $@ $<

grammar/rule.lex.lo: grammar/rule.tab.h
