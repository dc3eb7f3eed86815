# Not tests by themselves: the script of the same name runs each.
EXTRA_PROGRAMS += tests/model/ops/conformance tests/model/ops/coverage
tests_model_ops_conformance_LDADD = libengine.la
tests_model_ops_coverage_LDADD = libengine.la
tests/model/ops/conformance.log: tests/model/ops/conformance$(EXEEXT)
tests/model/ops/coverage.log: tests/model/ops/coverage$(EXEEXT)
TESTS += tests/model/ops/conformance.sh tests/model/ops/coverage.sh
EXTRA_DIST += tests/model/ops/conformance.sh tests/model/ops/coverage.sh
CLEANFILES += tests/model/ops/conformance$(EXEEXT) tests/model/ops/coverage$(EXEEXT)

# For tests/interop, so it is built with the programs.
noinst_PROGRAMS += tests/model/ops/facts
tests_model_ops_facts_LDADD = librules.la libengine.la
