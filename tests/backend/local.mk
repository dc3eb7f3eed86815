TESTS += tests/backend/lower.sh
EXTRA_DIST += tests/backend/lower.sh
