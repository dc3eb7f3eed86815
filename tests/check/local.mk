RULE_TESTS = \
	tests/check/commands.sh \
	tests/check/search.sh \
	tests/check/stock_search.sh \
	tests/check/stock_tests.sh
TESTS += $(RULE_TESTS)
EXTRA_DIST += $(RULE_TESTS) tests/check/right.rule tests/check/wrong.rule
