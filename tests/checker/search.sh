# The search passes each rule of right.rule and refutes each of wrong.rule. The `test` lines that it
# prints can be pasted: each compiles, and fails for as long as its rule is wrong.
. "$top_srcdir/tests/support/lib.sh"
cd "$top_srcdir/tests/checker"

check 'each right rule passes'
run 0 rulec check --effort 20 -Wno-loop right.rule

check 'each wrong rule is refuted'
run 1 rulec check -Wno-loop wrong.rule
count=$(grep -c '^    test ' "$work/said")
grep -qx "of $count rules, 0 passed, $count refuted and 0 unchecked" "$work/said"

check 'each counterexample can be pasted as a test, which runs and fails'
awk -F: '
    NR == FNR { print; if ($0 ~ /^pass /) split($0, words, " "); pass[FNR] = words[2]; next }
    /^wrong.rule:/ { line = $2 }
    /^    test / { print "pass " pass[line] " {" $0 " }" }
' wrong.rule "$work/said" >"$work/pasted.rule"
run 1 rulec test -Wno-loop "$work/pasted.rule"
grep -q "^$count of $count tests failed" "$work/said"
test "$(grep -c "never runs" "$work/said")" = 0
