TESTS += tests/check/stock_tests.sh
EXTRA_DIST += tests/check/stock_tests.sh
