check_PROGRAMS += tests/model/onnx/test_faults tests/model/onnx/test_fuzz
tests_model_onnx_test_faults_SOURCES = tests/model/onnx/test_faults.c tests/model/onnx/encode.h
tests_model_onnx_test_faults_LDADD = librules.la $(TEST_LIBS)
tests_model_onnx_test_faults_LDFLAGS = \
	-Wl,--wrap=write,--wrap=copy_file_range,--wrap=linkat,--wrap=link,--wrap=rename,--wrap=unlink \
	-Wl,--wrap=fsync

MUTATE_FILES = tests/model/onnx/mutate.c tests/model/onnx/mutate.h
TRIAL_FILES = tests/model/onnx/trial.c tests/model/onnx/trial.h
ROUND_TRIP_FILES = tests/model/onnx/round_trip.c tests/model/onnx/round_trip.h
tests_model_onnx_test_fuzz_SOURCES = tests/model/onnx/test_fuzz.c \
	$(MUTATE_FILES) $(TRIAL_FILES) $(ROUND_TRIP_FILES)
tests_model_onnx_test_fuzz_LDADD = librules.la $(TEST_LIBS)
EXTRA_DIST += tests/model/onnx/findings

# For tests/interop, so it is built with the programs.
noinst_PROGRAMS += tests/model/onnx/encode_afresh
tests_model_onnx_encode_afresh_LDADD = libengine.la

EXTRA_PROGRAMS += tests/model/onnx/fuzz_model
tests_model_onnx_fuzz_model_SOURCES = tests/model/onnx/fuzz_model.c tests/model/onnx/fuzz_mutator.c \
	$(MUTATE_FILES) $(TRIAL_FILES)
tests_model_onnx_fuzz_model_LDADD = librules.la libengine.la
tests_model_onnx_fuzz_model_LDFLAGS = -fsanitize=fuzzer

EXTRA_PROGRAMS += tests/model/onnx/fuzz_reader
tests_model_onnx_fuzz_reader_SOURCES = tests/model/onnx/fuzz_reader.c tests/model/onnx/fuzz_mutator.c \
	$(MUTATE_FILES) $(ROUND_TRIP_FILES)
tests_model_onnx_fuzz_reader_LDADD = libengine.la
tests_model_onnx_fuzz_reader_LDFLAGS = -fsanitize=fuzzer

# Any model put into model-corpus is a seed too, and the small ones that the Python tests leave in
# their temporary folders make good ones. fuzz_model.c has the set-up.
.PHONY: fuzz-model fuzz-reader
fuzz-model fuzz-reader: fuzz-%: $(BUILT_SOURCES)
	$(MAKE) $(AM_MAKEFLAGS) tests/model/onnx/fuzz_$*$(EXEEXT)
	$(MKDIR_P) model-corpus
	UBSAN_OPTIONS=halt_on_error=1 tests/model/onnx/fuzz_$* model-corpus \
	    $(srcdir)/examples/models $(srcdir)/tests/model/onnx/findings \
	    -max_len=8192 -timeout=25 -entropic=0 -max_total_time=$(or $(FUZZ_SECONDS),60)
