# Each stock rule has a test where it fires and one where it must not, and they all pass.
set -eu
cd "$top_srcdir"
# shellcheck disable=SC2046
"$top_builddir/rulec" test --coverage $(find rules -name '*.rule' | LC_ALL=C sort)
