check_PROGRAMS += tests/compiler/test_lang
tests_compiler_test_lang_SOURCES = tests/compiler/test_lang.c tests/compiler/fuzz_rules.c tests/compiler/fuzz_rules.h
tests_compiler_test_lang_LDADD = libcompiler.la $(TEST_LIBS)
LANG_SHELL_TESTS = tests/compiler/command.sh tests/compiler/docs.sh tests/compiler/editors.sh
TESTS += $(LANG_SHELL_TESTS)
EXTRA_DIST += $(LANG_SHELL_TESTS) tests/compiler/features.rule tests/compiler/mistakes.txt

EXTRA_PROGRAMS += tests/compiler/fuzz_rules
tests_compiler_fuzz_rules_SOURCES = tests/compiler/fuzz_rules.c
tests_compiler_fuzz_rules_LDADD = libcompiler.la libengine.la
tests_compiler_fuzz_rules_LDFLAGS = -fsanitize=fuzzer

# Each paragraph of the project's own rules and mistakes is a seed. fuzz_rules.c has the set-up.
# libFuzzer's entropic schedule would take most of the time.
.PHONY: fuzz-rules
fuzz-rules: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) tests/compiler/fuzz_rules$(EXEEXT)
	$(MKDIR_P) rule-corpus
	cd $(srcdir) && cat $(STOCK_RULES) tests/compiler/features.rule tests/compiler/mistakes.txt | \
	    sed '/^use "/d; /^== /d; /^--$$/,/^$$/s/.*//' | \
	    awk -v RS= '{ seed = "$(abs_builddir)/rule-corpus/seed" NR; print >seed; close(seed) }'
	UBSAN_OPTIONS=halt_on_error=1 tests/compiler/fuzz_rules rule-corpus \
	    -max_len=2048 -timeout=25 -entropic=0 -max_total_time=$(or $(FUZZ_SECONDS),60)
