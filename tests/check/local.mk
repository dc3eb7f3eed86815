CHECK_SCRIPTS = \
	tests/check/commands.sh \
	tests/check/search.sh \
	tests/check/stock_search.sh \
	tests/check/stock_tests.sh
TESTS += $(CHECK_SCRIPTS)
EXTRA_DIST += $(CHECK_SCRIPTS) tests/check/right.rule tests/check/wrong.rule
