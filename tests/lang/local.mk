check_PROGRAMS += tests/lang/test_lang
tests_lang_test_lang_SOURCES = tests/lang/test_lang.c tests/lang/fuzz_rules.c tests/lang/fuzz_rules.h
tests_lang_test_lang_LDADD = liblang.la $(TEST_LIBS)
LANG_SHELL_TESTS = tests/lang/command.sh tests/lang/docs.sh tests/lang/editors.sh
TESTS += $(LANG_SHELL_TESTS)
EXTRA_DIST += $(LANG_SHELL_TESTS) tests/lang/features.rule tests/lang/mistakes.txt

EXTRA_PROGRAMS += tests/lang/fuzz_rules
tests_lang_fuzz_rules_SOURCES = tests/lang/fuzz_rules.c
tests_lang_fuzz_rules_LDADD = liblang.la libengine.la
tests_lang_fuzz_rules_LDFLAGS = -fsanitize=fuzzer

# Each paragraph of the project's own rules and mistakes is a seed. fuzz_rules.c has the set-up.
.PHONY: fuzz-rules
fuzz-rules: tests/lang/fuzz_rules$(EXEEXT)
	$(MKDIR_P) rule-corpus
	cd $(srcdir) && cat $(STOCK_RULES) tests/lang/features.rule tests/lang/mistakes.txt | \
	    sed '/^use "/d; /^== /d; /^--$$/,/^$$/s/.*//' | \
	    awk -v RS= '{ seed = "$(abs_builddir)/rule-corpus/seed" NR; print >seed; close(seed) }'
	UBSAN_OPTIONS=halt_on_error=1 $< rule-corpus -max_len=2048 -timeout=25 \
	    -max_total_time=$(or $(FUZZ_SECONDS),60)
