#!/bin/sh
# The table of operators in the manual is the one that tests/model/ops/coverage prints.
set -eu

"$top_builddir/tests/model/ops/coverage" >coverage.tmp
trap 'rm -f coverage.tmp' EXIT
sed -n '/^| Inferred | Evaluated/,/^$/p' "$top_srcdir/docs/operators.md" | grep . | diff - coverage.tmp
