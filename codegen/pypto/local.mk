libengine_la_SOURCES += \
	codegen/pypto/pypto.h
