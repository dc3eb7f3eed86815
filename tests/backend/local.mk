TESTS += tests/backend/lower.sh
EXTRA_DIST += tests/backend/cases tests/backend/lower.sh
