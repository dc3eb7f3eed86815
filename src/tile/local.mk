libengine_la_SOURCES += \
	src/tile/lower.h
