# The inline tests of the stock rules.
set -eu
cd "$top_srcdir"
# shellcheck disable=SC2046
"$top_builddir/rulec" test $(find rules -name '*.rule' | LC_ALL=C sort)
