check_PROGRAMS += tests/onnx/test_faults tests/onnx/test_fuzz
tests_onnx_test_faults_SOURCES = tests/onnx/test_faults.c tests/onnx/encode.h
tests_onnx_test_faults_LDADD = librules.la $(TEST_LIBS)
tests_onnx_test_faults_LDFLAGS = \
	-Wl,--wrap=write,--wrap=copy_file_range,--wrap=linkat,--wrap=link,--wrap=rename,--wrap=unlink

TRIAL_FILES = tests/onnx/mutate.c tests/onnx/mutate.h tests/onnx/trial.c tests/onnx/trial.h
tests_onnx_test_fuzz_SOURCES = tests/onnx/test_fuzz.c $(TRIAL_FILES)
tests_onnx_test_fuzz_LDADD = librules.la $(TEST_LIBS)
EXTRA_DIST += tests/onnx/findings

# For tests/interop, so it is built with the programs.
noinst_PROGRAMS += tests/onnx/encode_afresh
tests_onnx_encode_afresh_LDADD = libengine.la

EXTRA_PROGRAMS += tests/onnx/fuzz_model
tests_onnx_fuzz_model_SOURCES = tests/onnx/fuzz_model.c $(TRIAL_FILES)
tests_onnx_fuzz_model_LDADD = librules.la libengine.la
tests_onnx_fuzz_model_LDFLAGS = -fsanitize=fuzzer

# Any model put into model-corpus is a seed too. fuzz_model.c has the set-up.
.PHONY: fuzz-model
fuzz-model: tests/onnx/fuzz_model$(EXEEXT)
	$(MKDIR_P) model-corpus
	UBSAN_OPTIONS=halt_on_error=1 $< model-corpus $(srcdir)/examples/models \
	    $(srcdir)/tests/onnx/findings -max_len=8192 -timeout=25 \
	    -max_total_time=$(or $(FUZZ_SECONDS),60)
