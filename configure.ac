AC_INIT([rulec], [0.1.0])
AC_CONFIG_SRCDIR([src/rulec.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_SYS_LARGEFILE
# libtool would add the flag u, which makes ar warn.
: ${AR_FLAGS=cr}
AC_SUBST([AR_FLAGS])
AM_PROG_AR
LT_INIT
AC_C_BIGENDIAN([AC_MSG_ERROR([rulec needs a little-endian machine])], [], [], [:])

AC_ARG_VAR([PROTOC_C], [protobuf-c's compiler])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; Debian has it in protobuf-c-compiler])])

# A release has their output, and needs neither.
AC_ARG_VAR([FLEX], [the scanner generator])
AC_ARG_VAR([BISON], [the parser generator, version 3.6 or later])
AC_CHECK_PROGS([FLEX], [flex], [false])
AC_CHECK_PROGS([BISON], [bison], [false])
AS_IF([test ! -f "$srcdir/grammar/rule.tab.c" && { test "$FLEX" = false || test "$BISON" = false; }],
      [AC_MSG_ERROR([flex and bison are needed to build from a checkout])])

AC_ARG_VAR([RULEC_FOR_BUILD], [when cross-compiling, a rulec of this version for the build machine])
AS_IF([test -z "$RULEC_FOR_BUILD" && test "$cross_compiling" = yes],
      [AC_MSG_ERROR([build rulec for this machine first, and name it in RULEC_FOR_BUILD])])
AS_IF([test -n "$RULEC_FOR_BUILD"],
      [RULEC=$RULEC_FOR_BUILD RULEC_DEPENDENCY=],
      [RULEC='./rulec$(EXEEXT)' RULEC_DEPENDENCY='rulec$(EXEEXT)'])
AC_SUBST([RULEC])
AC_SUBST([RULEC_DEPENDENCY])

# The tables of rules and operators hold many pointers, whose relocations are large unless packed.
rulec_ldflags=$LDFLAGS
LDFLAGS="$LDFLAGS -Wl,--fatal-warnings,-z,pack-relative-relocs"
AC_RUN_IFELSE([AC_LANG_PROGRAM()], [PACK_RELOCATIONS=-Wl,-z,pack-relative-relocs], [], [:])
LDFLAGS=$rulec_ldflags
AC_SUBST([PACK_RELOCATIONS])

PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c >= 1.3])
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
