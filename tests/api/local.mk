check_PROGRAMS += tests/api/test_api tests/api/test_outputs tests/api/test_threads
API_TEST_SOURCES = tests/api/fixture.c tests/api/fixture.h
tests_api_test_api_SOURCES = tests/api/test_api.c $(API_TEST_SOURCES)
tests_api_test_api_LDADD = librules.la $(TEST_LIBS)
tests_api_test_outputs_SOURCES = tests/api/test_outputs.c $(API_TEST_SOURCES)
tests_api_test_outputs_LDADD = librules.la $(TEST_LIBS)
tests_api_test_threads_SOURCES = tests/api/test_threads.c $(API_TEST_SOURCES)
tests_api_test_threads_LDADD = librules.la $(TEST_LIBS) -lpthread
