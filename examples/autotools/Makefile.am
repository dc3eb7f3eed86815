RULEC_OUTPUTS = acme_rules.c
@RULEC_RULES@

bin_PROGRAMS = acme-opt
acme_opt_SOURCES = main.c
nodist_acme_opt_SOURCES = $(RULEC_OUTPUTS)
AM_CFLAGS = $(RULEC_CFLAGS)
LDADD = -lrulec-opt $(RULEC_LIBS)

EXTRA_DIST = acme.rule chip.rule
CLEANFILES = $(RULEC_OUTPUTS) $(RULEC_OUTPUTS:=.d)
