#!/bin/sh
# The rulec program as a user calls it: files, options, statuses and `rulec build`.
. "$top_srcdir/tests/support/lib.sh"

echo 'nop Pad(x, pads = p, ...) if all(p == 0);' >pad.rule
echo 'nop Pad(x, pads = p, ...);' >careless.rule
echo 'nop Pad(x, padding = p);' >wrong.rule

check 'a wrong call has status 2'
expect 2 'no rule file' rulec
expect 2 'name the output' rulec pad.rule
expect 2 '-o needs a value' rulec pad.rule -o
expect 2 "did you mean '--depfile'" rulec pad.rule -o pad.c --depflie pad.d
expect 2 "did you mean 'build'" rulec biuld pad.rule -o pad
expect 2 "did you mean 'loop'" rulec pad.rule -o pad.c -Wno-loops
expect 2 'name of a C function' rulec pad.rule -o pad.c --name 'f(void); int g'
run 0 rulec build --help
prints 'usage: rulec build'

check 'a failed run leaves what was there, and no run replaces a rule file or a model'
echo old >kept.c
expect 1 "did you mean 'pads'" rulec wrong.rule -o kept.c --depfile kept.d
expect 1 'missing.rule' rulec missing.rule -o kept.c
expect 1 'C compiler failed' env CC=false rulec build pad.rule -o kept.c
expect 1 'variable CC' env CC=./no-such-compiler rulec build pad.rule -o kept.c
cp pad.rule rules.txt
expect 2 'one of the rule files' rulec rules.txt -o ./rules.txt
expect 2 'named like a rule file' rulec -o pad.rule careless.rule
ln rules.txt linked.txt
expect 2 'one of the rule files' rulec rules.txt -o out.c --depfile linked.txt
expect 2 'the output and the depfile' rulec pad.rule -o kept.d --depfile ./kept.d
cp "$top_srcdir/examples/models/decoder_layer.onnx" model.onnx
expect 2 'it is a model' rulec pad.rule -o out.c --depfile model.onnx
expect 2 'it is a model' rulec doc pad.rule -o model.onnx
[ "$(cat kept.c)" = old ] && cmp pad.rule rules.txt || fail 'a file was harmed'
[ -z "$(find . -name '.?*' -o -name kept.d)" ] || fail 'something was left behind'

check 'warnings can be made errors, or silenced'
expect 0 'warning:' rulec careless.rule -o out.c
expect 1 'error:' rulec careless.rule -o out.c -Werror
quietly rulec careless.rule -o out.c -Werror -Wno-unused-variable

check 'the output does not depend on where the files are'
mkdir elsewhere
cp pad.rule elsewhere
rulec ./pad.rule pad.rule -o one.c
rulec "$work/elsewhere/pad.rule" -o - | cmp - one.c
rulec --root elsewhere elsewhere/pad.rule -o - | cmp - one.c

check 'use looks beside the file, in -I and among the stock rules, and brings no rules'
mkdir 'my lib'
echo 'use "../main.rule"; def unit = 1; def limit = 7; nop Identity(x);' >'my lib/near.rule'
echo 'use "near.rule"; use "common.rule"; nop Mul(x, unit) if fits(x, x);' >main.rule
expect 1 "cannot find the file 'near.rule'" rulec main.rule -o main.c
quietly rulec main.rule -I 'my lib' -o main.c --depfile main.d
holds main.d 'my\ lib/near.rule'
holds main.c 'rule_count = 1,'

check 'the defs of other files neither outrank those that a file uses, nor capture its variables'
echo 'def unit = 2; def x = 3; def half = 0.5; def limit = 8; def Mine(a) = a;' >far.rule
quietly rulec main.rule far.rule -I 'my lib' -o far.c
cmp main.c far.c
echo 'nop Mul(y, half);' >distant.rule
expect 1 "'use' its file" rulec distant.rule far.rule -o out.c
echo 'nop Relu(y) if y.size < limit;' >unsure.rule
quietly rulec unsure.rule far.rule -o out.c
expect 1 "define 'limit'" rulec unsure.rule far.rule main.rule -I 'my lib' -o out.c

check 'text stays text, in C and in Markdown'
mkdir 'a*'
odd='a*/"é\ ??) %s $(x).rule'
cat >"$odd" <<'END'
# */ "quoted" \ ??/ %n <b>|
Relu(Relu(x)) if x.format != "*/ /* ??/ \\ \" é" -> Relu(x);
END
rulec "$odd" -o odd.c
quietly cc -std=c11 -Wall -Wextra -Wpedantic -Werror -I "$top_srcdir/src" -fsyntax-only odd.c
run 0 rulec doc "$odd"
prints '\<b\>\|'

check 'a built program has the new passes beside the stock ones, and runs from anywhere'
touch 'elsewhere/my opt' && chmod 640 'elsewhere/my opt'
quietly rulec build pad.rule "$odd" -o 'elsewhere/my opt'
[ "$(stat -c %a 'elsewhere/my opt')" = 750 ] || fail 'the mode was not kept'
run 0 'elsewhere/my opt' --list-passes
prints '*/ "quoted" \ ??/ %n <b>|'
prints 'eliminate_nop_pad'
expect 0 'pad.rule:1' 'elsewhere/my opt' "$top_srcdir/examples/models/two_pads_opset10.onnx" \
    -p pad --trace -o out.onnx

check 'the C for the rules of this project draws no warning'
rulec -Werror "$top_srcdir/tests/compiler/features.rule" -o features.c
on_stock_rules rulec -Werror -o "$work/stock.c"
cc -std=c11 -Wall -Wextra -Wshadow -Werror -I "$top_srcdir/src" -fsyntax-only features.c stock.c
