# serial 1
# RULEC_INIT([MINIMUM-VERSION])
#
# Finds rulec, and substitutes RULEC, RULEC_OPT, RULEC_CFLAGS and RULEC_LIBS. Put @RULEC_RULES@ on a
# line of its own in Makefile.am for the rules of rulec.mk. When cross-compiling, set RULEC and
# RULEC_OPT to programs for the build machine.
AC_DEFUN([RULEC_INIT], [
PKG_CHECK_MODULES([RULEC], [rulec >= m4_default([$1], [0])])
PKG_CHECK_VAR([RULEC], [rulec], [rulec])
PKG_CHECK_VAR([RULEC_OPT], [rulec], [rulec_opt])
RULEC_RULES=`$PKG_CONFIG --variable=makefile rulec`
AC_SUBST_FILE([RULEC_RULES])
])
