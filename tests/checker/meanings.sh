# Meanings: the stock ones agree with the evaluator, and a user's evaluate their operators.
. "$top_srcdir/tests/support/lib.sh"

check 'each stock meaning agrees with the evaluator'
run 0 rulec check --effort 30 "$top_srcdir/rules/meanings.rule"
grep -qx 'of \([0-9]*\) meanings, \1 agreed with the evaluator, on [0-9]\{5,\} elements' said

check 'a wrong meaning does not'
cat >wrong.rule <<'EOF'
meaning ThresholdedRelu(x, alpha = a) ~> where(each(x > 0), x, 0);
meaning Shrink(x, bias = _, lambd = _) if x.rank == 0 ~> x;
EOF
expect 1 'of 2 meanings, 0 agreed' rulec check wrong.rule
says 'wrong.rule:1: error: by the meaning, over the reals, output 0 has'

check 'a formula serves rulec test and rulec check'
run 0 rulec test "$top_srcdir/tests/checker/formulas.rule"
run 0 rulec check --effort 10 "$top_srcdir/tests/checker/formulas.rule"
sed 's/x.shape\[k\] - 1 - i\[k\]/i[k]/' "$top_srcdir/tests/checker/formulas.rule" >unmirrored.rule
expect 1 'the rewrite changes what the graph computes' rulec test -p mirror unmirrored.rule
