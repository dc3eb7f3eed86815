# What rulec test and rulec check report, and their exit statuses.
. "$top_srcdir/tests/support/lib.sh"

# reports STATUS ARGUMENT...: runs rulec, which must report on standard error alone.
reports() {
    report_status=$1
    shift
    run "$report_status" rulec "$@"
    prints_nothing
}

# ---- rulec test ----

check 'rulec test counts the tests that pass'
cat >good.rule <<'EOF'
pass spellings {
  nop Pad(x, pads = p, ...) if all(p == 0);
  ReduceSum(Neg(x), axes = a) ~> Neg(ReduceSum(x, axes = a));

  test Pad(x: f32[N, 2], pads = [0, 0, 0, 0]) -> x;
  test Pad(x: f32[1], p: i64[2]) if opset < 13 stays;
  test ReduceSum(Neg(x: f32[2, 3]), axes = [1]) -> Neg(ReduceSum(x, axes = [-1], keepdims = 1));
  test ReduceSum(x: f32[2]) if out.shape == [1] stays;
}
pass other { Neg(Neg(x)) -> x; }

chip small(most = 4);
chip large(most = 8);
op Flip(x) = Transpose(x)
  require x.size <= chip.most else "{x.size} is too many"
  require tile[0] == 1 else "one row at a time";
pass flips(stage = lower) {
  Transpose(x) -> Flip(x);

  test Transpose(x: f32[2, 2]) -> Flip(x);
  test Transpose(x: f32[2, 3]) if chip == small fails "6 is too many";
  test Flip(x: f32[2, 2]) let tile = [2, 2] fails "one row";
}
pass raise(stage = upgrade, opset = 13) {
  Softmax(x, axis = k) if k == x.rank - 1 -> Softmax(x, axis = k);

  test Softmax(x: f32[2, 3]) -> Softmax(x);
  test Softmax(x: f32[2, 3, 4]) stays;
}
EOF
reports 0 test good.rule
says '9 tests passed'
check '-p chooses the tests of one pass'
reports 0 test -p raise good.rule
says '2 tests passed, in 2 runs'
reports 2 test -p flip good.rule
says "no pass named 'flip'; did you mean 'flips'?"
check '--coverage finds a rule without a test'
reports 1 test --coverage good.rule
says 'good.rule:10: error: this rule has no test where it fires'

check 'rulec test says how each test fails'
cat >bad.rule <<'EOF'
pass right {
  Neg(Neg(x)) -> x;
  test Neg(Neg(x: f32[2])) -> Abs(x);
  test Neg(Neg(x: f32[2])) stays;
  test Neg(x: f32[2]) -> x;
  test Neg(x: f32[2]) fails "anything";
  test Neg(x: f32[2]) if out.rank == 2 stays;
  test Neg(x: bool[2]) stays;
  test Neg(x: f32[2]) if opset < 0 stays;
}
pass blessed {
  Abs(Neg(x)) -> x;
  test Abs(Neg(x: f32[4])) -> x;
}
pass reshaping {
  nop Mul(x, c) if all(c == 1);
  test Mul(x: f32[1], [[1]]) stays;
}
EOF
reports 1 test bad.rule
says ', the graph becomes another'
says '    expected: Abs(x)'
says '    actual:   x'
says ', the graph does not stay'
says ', no rule fires'
says ', it does not fail'
says ', `out.rank == 2` does not hold'
says 'bad.rule:8: error: the test never runs: at opset'
says 'bad.rule:9: error: the test never runs: its conditions hold for no opset and chip'
says ', the rewrite changes what the graph computes'
says 'this rule changes the shape of its result, from f32[1, 1] to f32[1]'
says '9 of 9 tests failed'

# ---- rulec check ----

check 'rulec check repeats itself unless the seed changes'
reports 0 check --effort 5 good.rule
says '5 rules passed'
cp said first
reports 0 check --effort 5 good.rule
cmp said first
reports 0 check --effort 5 --seed 1 good.rule
cmp -s said first && fail 'another seed gave the same report'
check '--effort must be positive'
reports 2 check --effort 0 good.rule
says '--effort takes a whole number'

check '--save writes the counterexample'
reports 1 check -p reshaping --save found bad.rule
says 'bad.rule:16: error: this rule changes the shape of its result'
says 'saved as found/reshaping_1.onnx'
rulec-opt -p none --print found/reshaping_1.onnx | grep Mul

check 'a rule that cannot be checked fails'
cat >unchecked.rule <<'EOF'
op Secret(x) in "com.example" version 1;
op Twice(x) = Add(x, x);
pass never { nop Relu(x) if x.rank < 0; }
pass opaque { Relu(x) -> Secret(x); }
pass lowering(stage = lower) { Mul(x, 3) -> Twice(x); }
EOF
reports 1 check --effort 2 unchecked.rule
says 'unchecked.rule:3: error: this rule is unchecked: it never fired'
says 'unchecked.rule:4: error: this rule is unchecked: Secret cannot be evaluated'
says 'unchecked.rule:5: error: this rule changes what a graph computes'

check '--guards finds a guard that is not needed'
cat >guards.rule <<'EOF'
pass guards {
  nop Pad(x, pads = p, ...)
    if all(p == 0)
    if x.rank < 3
    if x.dtype == f32    # runtime: an example
    if is_small(x);
}
def is_small(x) = x.size < 100;    # profit: another
EOF
reports 1 check --effort 10 --guards guards.rule
says 'guards.rule:4: error: nothing goes wrong without `x.rank < 3`'
says 'of 4 guards, 1 proved needed, 2 explained and 1 idle'

check "the forms of a vendor's toolchain pass their tests and the search"
reports 0 test "$top_srcdir/tests/checker/toolchain.rule"
reports 0 check --effort 3 "$top_srcdir/tests/checker/toolchain.rule"

check "the search starts from tests to give ONNX Runtime's operators valid operands"
reports 0 test "$top_srcdir/tests/checker/onnxruntime.rule"
reports 0 check --effort 2 "$top_srcdir/tests/checker/onnxruntime.rule"
sed 's/scale = 1\.0/scale = 2.0/; s/t, 1\.0/t, 2.0/; s/bias = none, //' \
    "$top_srcdir/tests/checker/onnxruntime.rule" >careless.rule
for pass in skip_bias scaled_queries scaled_groups; do
    reports 1 check --effort 10 -p $pass careless.rule
    says '1 refuted'
done

check 'a subgraph can be written in a test, and passed on'
cat >branch.rule <<'EOF'
pass swap_if {
  If(Not(c), then_branch = t, else_branch = e) -> If(c, then_branch = e, else_branch = t);
  test If(Not(c: bool[]), then_branch = r, else_branch = Neg(r)) let r = Relu(x: f32[2])
    -> If(c, then_branch = Neg(r), else_branch = r);
}
EOF
reports 0 test branch.rule

check 'a rule that cannot fire says why, and a tolerance is held to'
cat >never.rule <<'EOF'
pass never {
  Neg(Neg(x)) if x.rank == 9 -> x;
  test Neg(Neg(x: f32[2])) -> x;
}
pass absolute { Gelu(x) ~> Mul(x, Sigmoid(Mul(x, 1.702))) within 0.005; }
pass relative { Relu(x) ~> Mul(Max(x, 0), 1.1) within 2%; }
pass inner { [Relu(Neg(x)), Neg(x)] -> [Max(Mul(x, -1), 0), Abs(x)]; }
EOF
reports 1 test never.rule
says 'never.rule:2: `x.rank == 9` is false; with x = x: f32[2]'
reports 1 check --effort 3 never.rule
says 'where `x.rank == 9` is'
for line in 5 6 7; do
    says "never.rule:$line: error: this rule changes what a graph computes"
done
