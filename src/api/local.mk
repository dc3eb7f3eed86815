libengine_la_SOURCES += \
	src/api/backends.c \
	src/api/backends.h \
	src/api/constants.c \
	src/api/constants.h \
	src/api/describe.c \
	src/api/destination.c \
	src/api/destination.h \
	src/api/history.c \
	src/api/history.h \
	src/api/job.c \
	src/api/job.h \
	src/api/load.c \
	src/api/optimize.c \
	src/api/optimizer.c \
	src/api/options.c \
	src/api/options.def \
	src/api/options.h \
	src/api/ports.c \
	src/api/ports.h \
	src/api/replaced_sizes.c \
	src/api/save.c \
	src/api/sizes.c \
	src/api/sizes.h

include src/api/render/local.mk
include src/api/verify/local.mk

# current:revision:age. After a release, a change of the code raises the revision. An addition to
# the interface raises current and age, and zeroes the revision. Nothing is removed or changed.
LIBRULEC_VERSION = 0:0:0

lib_LTLIBRARIES += librulec.la
librulec_la_SOURCES =
librulec_la_LIBADD = libengine.la librules.la
librulec_la_LDFLAGS = -version-info $(LIBRULEC_VERSION) -no-undefined
# Not AM_LIBTOOLFLAGS, as this one is to be static too.
librulec_la_LIBTOOLFLAGS =

# The code that protoc-c generates has assertions, and the library must not abort.
grammar/onnx.pb-c.lo: private AM_CPPFLAGS += -DNDEBUG

# After a change to options.def, this brings the manual, the man page and Python up to date.
.PHONY: update-options
update-options:
	python3 $(srcdir)/scripts/generate_options.py
