EXTRA_DIST += src/lang/ast.h
