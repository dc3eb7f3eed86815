# The search passes each rule of right.rule and refutes each of wrong.rule. The `test` lines that it
# prints can be pasted: each compiles, and fails for as long as its rule is wrong.
set -eu
rulec=$top_builddir/rulec
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$top_srcdir/tests/checker"

"$rulec" check --effort 20 -Wno-loop right.rule

"$rulec" check -Wno-loop wrong.rule 2>"$work/report" && exit 1
cat "$work/report"
count=$(grep -c '^    test ' "$work/report")
grep -qx "of $count rules, 0 passed, $count refuted and 0 unchecked" "$work/report"

awk -F: '
    NR == FNR { print; if ($0 ~ /^pass /) split($0, words, " "); pass[FNR] = words[2]; next }
    /^wrong.rule:/ { line = $2 }
    /^    test / { print "pass " pass[line] " {" $0 " }" }
' wrong.rule "$work/report" >"$work/pasted.rule"
"$rulec" test -Wno-loop "$work/pasted.rule" 2>"$work/failures" && exit 1
cat "$work/failures"
grep -q "^$count of $count tests failed" "$work/failures"
test "$(grep -c "never runs" "$work/failures")" = 0
