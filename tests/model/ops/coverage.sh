#!/bin/sh
. "$top_srcdir/tests/support/lib.sh"

check 'the table of operators in the manual is the one that tests/model/ops/coverage prints'
"$top_builddir/tests/model/ops/coverage" >table
sed -n '/^| Inferred | Evaluated/,/^$/p' "$top_srcdir/docs/operators.md" | grep . | diff - table
