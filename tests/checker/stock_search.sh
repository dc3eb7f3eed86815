# The search refutes none of the stock rules, and makes each of them fire.
set -eu
cd "$top_srcdir"
# shellcheck disable=SC2046
"$top_builddir/rulec" check --effort 10 $(find rules -name '*.rule' | LC_ALL=C sort)
