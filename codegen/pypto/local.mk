libengine_la_SOURCES += \
	codegen/pypto/calls.c \
	codegen/pypto/emitter.h \
	codegen/pypto/kernels.c \
	codegen/pypto/manifest.c \
	codegen/pypto/model.c \
	codegen/pypto/names.c \
	codegen/pypto/pypto.c \
	codegen/pypto/pypto.h \
	codegen/pypto/report.c \
	codegen/pypto/types.c \
	codegen/pypto/variables.c \
	codegen/pypto/weights.c

# Files that go into every output folder, as a C string for each line.
PYPTO_TEXTS = codegen/pypto/report.css.inc codegen/pypto/runtime.py.inc
BUILT_SOURCES += $(PYPTO_TEXTS)
CLEANFILES += $(PYPTO_TEXTS)
EXTRA_DIST += codegen/pypto/report.css codegen/pypto/runtime.py

codegen/pypto/%.inc: codegen/pypto/%
	$(AM_V_GEN)$(MKDIR_P) codegen/pypto && sed 's/[\\"?]/\\&/g; s/.*/"&",/' $< >$@

codegen/pypto/pypto.lo codegen/pypto/report.lo: | $(PYPTO_TEXTS)
