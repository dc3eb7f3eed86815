# Every .rule file under rules/ is a stock rule, in the order of the paths. Only `rulec prove` reads
# the meanings.
MEANINGS = rules/meanings.rule
VERDICTS = rules/verdicts.tsv
STOCK_RULES := $(filter-out $(MEANINGS),$(sort $(shell cd $(srcdir) && find rules -name '[!.]*.rule')))
EXTRA_DIST += $(STOCK_RULES) $(MEANINGS) $(VERDICTS)

noinst_LTLIBRARIES += librules.la
nodist_librules_la_SOURCES = rules/stock.c
CLEANFILES += rules/stock.c rules/stock.list

# The list changes when a file is added, renamed or removed.
rules/stock.list: FORCE
	$(AM_V_at)$(MKDIR_P) rules && echo '$(STOCK_RULES)' | cmp -s - $@ || echo '$(STOCK_RULES)' >$@
FORCE:

rules/stock.c: $(STOCK_RULES) $(VERDICTS) rules/stock.list $(RULEC_DEPENDENCY)
	$(AM_V_GEN)$(RULEC) --root $(srcdir) --verdicts $(srcdir)/$(VERDICTS) --name rc_stock_rules \
		-o $@ $(STOCK_RULES:%=$(srcdir)/%)

# The matchers only call into the engine, so more optimization would take time and gain none.
rules/stock.lo: private override CFLAGS += -Og -U_FORTIFY_SOURCE -Wp,-U_FORTIFY_SOURCE

# After a change to a pass or its comment, this brings the manual up to date.
.PHONY: update-passes
update-passes: $(RULEC_DEPENDENCY)
	$(RULEC) doc --built-in --root $(srcdir) --verdicts $(srcdir)/$(VERDICTS) \
		-o $(srcdir)/docs/passes.md $(STOCK_RULES:%=$(srcdir)/%)

rulesdir = $(pkgdatadir)/rules
nobase_pkgdata_DATA = $(STOCK_RULES) $(MEANINGS)
