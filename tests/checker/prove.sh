# rulec prove: its verdicts on right and wrong rules, its options, and its exit statuses.
. "$top_srcdir/tests/support/lib.sh"
command -v z3 >/dev/null || skip 'z3 is not installed'
rules=$top_srcdir/tests/checker

check 'each provable rule is proved'
run 0 rulec prove --strict --rank 4 "$rules/provable.rule"

check 'of the wrong rules, only those that loop are proved'
run 0 rulec prove --no-replay --effort 1 --table -Wno-loop \
    "$rules/wrong.rule" "$rules/unprovable.rule" "$rules/mistaken.rule"
test "$(awk -F '\t' '$3 == "proved" { print $2 }' printed | uniq | xargs)" = 'swaps_forever undo_each_other'

check 'faults that small graphs do not show are refuted, and each counterexample is a failing test'
expect 1 'of 11 rules, 0 proved, 11 refuted' rulec prove "$rules/subtle.rule"
says 'with x = 6.9999995, the result has true at element 0, not false'
awk -F: '
    NR == FNR { print; if ($0 ~ /^pass /) split($0, words, " "); pass[FNR] = words[2]; next }
    /subtle.rule:/ { line = $2 }
    /^    test / { print "pass " pass[line] " {" $0 " }" }
' "$rules/subtle.rule" said >pasted.rule
run 1 rulec test pasted.rule
grep -q '^11 of [0-9]* tests failed' said

check 'a fault beyond the bounds of a proof is refuted'
cat >beyond.rule <<'EOF'
pass long_run { Sum(*xs) if len(xs) <= 5 and opset >= 8 ~> Sum(*xs[:4]); }
pass high_rank { nop Transpose(x, perm = p) if p[:3] == [0, 1, 2] and p[-2:] == range(x.rank)[-2:]; }
EOF
expect 1 'of 2 rules, 0 proved, 2 refuted' rulec prove --effort 2 beyond.rule

check 'a guard that lets a NaN pass is refuted, and so is a fault in a later output'
cat >rare.rule <<'EOF'
pass nan { Add(x, c) if c.rank == 0 and not (c < 0 or c > 0) ~> x; }
pass place { MaxPool(x, kernel_shape = [2]).Indices -> MaxPool(x, kernel_shape = [3]).Indices; }
EOF
expect 1 'of 2 rules, 0 proved, 2 refuted' rulec prove --effort 2 rare.rule
says 'test Add(x: f32[], nan) stays'

check 'what is neither proved nor refuted says why, and fails only with --strict'
cat >open.rule <<'EOF'
pass rough { Sigmoid(x) ~> HardSigmoid(x) within 0.2; }
pass long { Concat(*xs, axis = k) if len(xs) > 128 -> Concat(*xs[:-1], axis = k); }
pass foreign { Det(Det(x)) -> x; }
EOF
expect 0 'of 3 rules, 0 proved, 1 approximate, 1 never applies, 1 not proved' rulec prove open.rule
says 'open.rule:2: never applies: no graph meets its guards, to rank 6, runs to 3'
says 'open.rule:3: not proved: Det has no meaning'
run 0 rulec prove --strict -p rough open.rule
run 1 rulec prove --strict -p long open.rule
run 1 rulec prove --strict -p foreign open.rule

check 'a declared operator is known by its graph or by its formula'
cat >own.rule <<'EOF'
op ScaledRelu(x, scale: float) in "com.acme" = Mul(Relu(x), scale)
  require x.dtype == f32 else "only f32";
op Mirror(x, axis: axis) in "com.acme";
meaning Mirror(x, axis = k) if k < x.rank
  -> [at(x, [*i[:k], x.shape[k] - 1 - i[k], *i[k + 1:]]) for i in indices(x.shape)];
pass fused { Mul(Relu(x), meaning) if meaning.rank == 0 -> ScaledRelu(x, scale = meaning); }
pass twice { Mirror(Mirror(x, k), k) -> x; }
pass once { nop Mirror(x, _); }
EOF
expect 0 'of 3 rules, 2 proved, 1 not proved' rulec prove --no-replay --rank 3 own.rule
says 'own.rule:8: not proved: an element of the result may differ at rank 1'

check 'a saved table fails once a rule that it has as proved no longer is'
run 0 rulec prove --no-replay --rank 3 --table own.rule
mv printed verdicts.tsv
expect 0 'of 2 rules, 2 proved' rulec prove --expect verdicts.tsv own.rule
sed 's/= Mul(Relu(x), scale)/= Relu(Mul(x, scale))/' own.rule >changed.rule
expect 1 'of 2 rules, 1 proved, 1 not proved' rulec prove --no-replay --expect verdicts.tsv changed.rule
sed 's/Mirror(Mirror(x, k), k)/Mirror(Mirror(x, k), _)/' own.rule >changed.rule
expect 1 'changed.rule:7: not proved' rulec prove --no-replay --expect verdicts.tsv changed.rule

check 'with a table of known verdicts, only the other rules are proved'
sed '/\ttwice\t/d; s/to rank 3/as saved/' verdicts.tsv >partial.tsv
run 0 rulec prove --no-replay --rank 2 --known partial.tsv own.rule
says 'own.rule:6: proved bit for bit, as saved'
says 'own.rule:7: proved bit for bit, to rank 2'
echo 'no table' >broken.tsv
expect 2 'broken.tsv:1 is not a line that' rulec prove --known broken.tsv own.rule

check 'a formula lets the evaluator refute a rule on its operator'
expect 1 'own.rule:8: error: this rule changes what a graph computes' rulec prove -p once own.rule

check 'a guard that the proof does not need is idle, unless it says why it is there'
cat >guards.rule <<'EOF'
pass idle { nop Pad(x, pads = p, ...) if all(p == 0) and x.rank < 3; }
pass explained {
  nop Pad(x, pads = p, ...)
    if all(p == 0)
    if x.rank < 3;    # runtime: as an example
}
EOF
expect 1 'guards.rule:1: error: this rule is proved without `x.rank < 3`' \
    rulec prove --rank 3 --guards guards.rule
says 'of 3 guards, the proofs need 2, 1 are idle'
run 0 rulec prove --rank 3 --guards -p explained guards.rule

check 'the queries can be kept, and z3 reads them'
run 0 rulec prove --rank 2 --smt queries -p twice own.rule
z3 queries/twice_7_1.smt2 | grep -qx 'sat\|unsat'

check 'a missing solver is named, with what to install'
expect 1 "cannot run the solver './absent'" rulec prove --solver ./absent -p twice own.rule
says 'apt install z3'
expect 1 "the solver 'true' ended without an answer" rulec prove --solver true -p twice own.rule

check 'a default of your own is not trusted'
echo 'default Trilu(_).k = 1; Trilu(x) -> Trilu(x, k = 1);' >default.rule
expect 0 'not proved: a default of your own for k of Trilu' rulec prove default.rule

check 'a def of your own does not change the stock meanings and defaults'
cat >defs.rule <<'EOF'
def sqrt(a) = a;
def range(a) = [];
def roughly(a) = a;
pass root { nop Sqrt(x); }
pass twice { Transpose(Transpose(x)) -> x; }
EOF
expect 0 'of 2 rules, 1 proved, 1 not proved' rulec prove --no-replay --rank 2 defs.rule
says 'defs.rule:4: not proved'

check 'a proof names an operator of ONNX that has your meaning'
echo 'meaning Det(x) -> x; nop Det(x);' >meaning.rule
expect 0 'to rank 6, by your meaning of Det' rulec prove meaning.rule

check 'the functions of meanings are not for rules'
echo 'Neg(x) -> at(x, []);' >formula.rule
expect 1 "there is no function named 'at'" rulec prove formula.rule
