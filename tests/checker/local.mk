RULE_TESTS = \
	tests/checker/commands.sh \
	tests/checker/meanings.sh \
	tests/checker/prove.sh \
	tests/checker/search.sh \
	tests/checker/stock_proofs.sh \
	tests/checker/stock_search.sh \
	tests/checker/stock_tests.sh
TESTS += $(RULE_TESTS)
EXTRA_DIST += tests/checker/formulas.rule tests/checker/mistaken.rule tests/checker/provable.rule \
	tests/checker/subtle.rule tests/checker/unprovable.rule
EXTRA_DIST += $(RULE_TESTS) tests/checker/onnxruntime.rule tests/checker/right.rule \
	tests/checker/toolchain.rule tests/checker/wrong.rule

# Takes about ten minutes, so `make check` leaves it out.
.PHONY: check-guards
check-guards: rulec$(EXEEXT)
	cd $(srcdir) && $(abs_builddir)/rulec check --guards --effort 200 $(STOCK_RULES)
