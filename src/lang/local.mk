# The rule compiler. It is not part of librulec, which only runs compiled rules.
noinst_LTLIBRARIES += liblang.la
liblang_la_SOURCES = \
	src/lang/analyzer.c \
	src/lang/analyzer.h \
	src/lang/ast.c \
	src/lang/ast.h \
	src/lang/atom.c \
	src/lang/clause.c \
	src/lang/compile.c \
	src/lang/compile.h \
	src/lang/cover.c \
	src/lang/cover.h \
	src/lang/diagnostic.c \
	src/lang/diagnostic.h \
	src/lang/expand.c \
	src/lang/expression.c \
	src/lang/function.c \
	src/lang/lint.c \
	src/lang/node.c \
	src/lang/op.c \
	src/lang/parser.h \
	src/lang/pass.c \
	src/lang/pattern.c \
	src/lang/requirement.c \
	src/lang/rule.c \
	src/lang/scope.c \
	src/lang/source.c \
	src/lang/source.h \
	src/lang/syntax.c \
	src/lang/syntax.h \
	src/lang/syntax_error.c \
	src/lang/test.c \
	src/lang/types.c

# These are in the tarball, so that it builds without flex and bison.
GRAMMAR_GENERATED = grammar/rule.tab.c grammar/rule.tab.h grammar/rule.lex.c
liblang_la_SOURCES += $(GRAMMAR_GENERATED)
EXTRA_DIST += grammar/rule.l grammar/rule.y
MAINTAINERCLEANFILES = $(GRAMMAR_GENERATED)

grammar/%.tab.c grammar/%.tab.h: grammar/%.y
	$(AM_V_GEN)$(MKDIR_P) grammar && $(BISON) -Wall --no-lines -d -o grammar/$*.tab.c $<

grammar/rule.lex.c: grammar/rule.l
	$(AM_V_GEN)$(MKDIR_P) grammar && $(FLEX) --noline -o $@ $<

grammar/rule.lex.lo: grammar/rule.tab.h
