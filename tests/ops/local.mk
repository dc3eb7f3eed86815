# Not a test by itself: conformance.sh gives it its cases.
EXTRA_PROGRAMS += tests/ops/conformance
tests_ops_conformance_LDADD = libengine.la
tests/ops/conformance.log: tests/ops/conformance$(EXEEXT)
TESTS += tests/ops/conformance.sh
EXTRA_DIST += tests/ops/conformance.sh
CLEANFILES += tests/ops/conformance$(EXEEXT)

# For tests/interop, so it is built with the programs.
noinst_PROGRAMS += tests/ops/facts
tests_ops_facts_LDADD = libengine.la
