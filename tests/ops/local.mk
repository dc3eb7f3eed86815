# Not tests by themselves: the script of the same name runs each.
EXTRA_PROGRAMS += tests/ops/conformance tests/ops/coverage
tests_ops_conformance_LDADD = libengine.la
tests_ops_coverage_LDADD = libengine.la
tests/ops/conformance.log: tests/ops/conformance$(EXEEXT)
tests/ops/coverage.log: tests/ops/coverage$(EXEEXT)
TESTS += tests/ops/conformance.sh tests/ops/coverage.sh
EXTRA_DIST += tests/ops/conformance.sh tests/ops/coverage.sh
CLEANFILES += tests/ops/conformance$(EXEEXT) tests/ops/coverage$(EXEEXT)

# For tests/interop, so it is built with the programs.
noinst_PROGRAMS += tests/ops/facts
tests_ops_facts_LDADD = libengine.la
