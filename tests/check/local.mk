RULE_TESTS = \
	tests/check/commands.sh \
	tests/check/search.sh \
	tests/check/stock_search.sh \
	tests/check/stock_tests.sh
TESTS += $(RULE_TESTS)
EXTRA_DIST += $(RULE_TESTS) tests/check/right.rule tests/check/wrong.rule

# Takes about ten minutes, so `make check` leaves it out.
.PHONY: check-guards
check-guards: rulec$(EXEEXT)
	cd $(srcdir) && $(abs_builddir)/rulec check --guards --effort 200 $(STOCK_RULES)
