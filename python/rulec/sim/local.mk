simdir = $(pkgdatadir)/sim
dist_sim_DATA = \
	python/rulec/sim/__init__.py \
	python/rulec/sim/__main__.py \
	python/rulec/sim/cli.py \
	python/rulec/sim/dumps.py \
	python/rulec/sim/launcher.py \
	python/rulec/sim/manual.py \
	python/rulec/sim/quick.py \
	python/rulec/sim/setup.py \
	python/rulec/sim/simulation.py \
	python/rulec/sim/supervisor.py

bin_SCRIPTS = rulec-sim
CLEANFILES += rulec-sim .rulec-sim/sim
EXTRA_DIST += python/rulec/sim/rulec-sim.in

# The link lets it run from the build tree.
rulec-sim: python/rulec/sim/rulec-sim.in Makefile
	$(AM_V_GEN)$(MKDIR_P) .rulec-sim && ln -sfn '$(abs_srcdir)/python/rulec/sim' .rulec-sim/sim && \
	sed 's|@pkgdatadir[@]|$(pkgdatadir)|' $< >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@
