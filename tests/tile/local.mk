TESTS += tests/tile/lower.sh
EXTRA_DIST += tests/tile/lower.sh
