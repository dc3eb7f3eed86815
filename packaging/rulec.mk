# For GNU make: compiles NAME.rule to NAME_rules.c, which defines const rc_rules *NAME_rules(void).
# List those C files in RULEC_OUTPUTS first, so that a change to a file that they `use` is noticed.
RULEC ?= rulec

%_rules.c: %.rule $(wildcard $(RULEC))
	$(RULEC) $(RULEC_FLAGS) --root $(<D) --name $(subst -,_,$(*F))_rules --depfile $@.d -o $@ $<

-include $(RULEC_OUTPUTS:=.d)
