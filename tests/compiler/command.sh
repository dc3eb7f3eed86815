#!/bin/sh
# The rulec program as a user calls it: files, options, statuses and `rulec build`.
set -eu
rulec=$top_builddir/rulec
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    cat said >&2
    exit 1
}

# expect STATUS TEXT COMMAND...: an empty TEXT wants silence.
expect() {
    wanted=$1 text=$2 status=0
    shift 2
    "$@" >said 2>&1 || status=$?
    [ "$status" = "$wanted" ] || fail "$* gave status $status"
    if [ -n "$text" ]; then grep -qF -- "$text" said; else [ ! -s said ]; fi || fail "$* should say '$text'"
}

echo 'nop Pad(x, pads = p, ...) if all(p == 0);' >pad.rule
echo 'nop Pad(x, pads = p, ...);' >careless.rule
echo 'nop Pad(x, padding = p);' >wrong.rule

# Wrong calls.
expect 2 'no rule file' "$rulec"
expect 2 'name the output' "$rulec" pad.rule
expect 2 '-o needs a value' "$rulec" pad.rule -o
expect 2 "did you mean '--depfile'" "$rulec" pad.rule -o pad.c --depflie pad.d
expect 2 "did you mean 'build'" "$rulec" biuld pad.rule -o pad
expect 2 "did you mean 'loop'" "$rulec" pad.rule -o pad.c -Wno-loops
expect 2 'name of a C function' "$rulec" pad.rule -o pad.c --name 'f(void); int g'
expect 0 'usage: rulec build' "$rulec" build --help

# A failed run leaves what was there, and no run writes over a rule file.
echo old >kept.c
expect 1 "did you mean 'pads'" "$rulec" wrong.rule -o kept.c --depfile kept.d
expect 1 'missing.rule' "$rulec" missing.rule -o kept.c
expect 1 'C compiler failed' env CC=false "$rulec" build pad.rule -o kept.c
expect 1 'variable CC' env CC=./no-such-compiler "$rulec" build pad.rule -o kept.c
cp pad.rule rules.txt
expect 2 'one of the rule files' "$rulec" rules.txt -o ./rules.txt
expect 2 'named like a rule file' "$rulec" -o pad.rule careless.rule
ln rules.txt linked.txt
expect 2 'one of the rule files' "$rulec" rules.txt -o out.c --depfile linked.txt
expect 2 'the output and the depfile' "$rulec" pad.rule -o kept.d --depfile ./kept.d
cp "$top_srcdir/examples/models/decoder_layer.onnx" model.onnx
expect 2 'it is a model' "$rulec" pad.rule -o out.c --depfile model.onnx
expect 2 'it is a model' "$rulec" doc pad.rule -o model.onnx
[ "$(cat kept.c)" = old ] && cmp pad.rule rules.txt || fail 'a file was harmed'
[ -z "$(find . -name '.?*' -o -name kept.d)" ] || fail 'something was left behind'

# Warnings.
expect 0 'warning:' "$rulec" careless.rule -o out.c
expect 1 'error:' "$rulec" careless.rule -o out.c -Werror
expect 0 '' "$rulec" careless.rule -o out.c -Werror -Wno-unused-variable

# The output does not depend on where the files are.
mkdir elsewhere
cp pad.rule elsewhere
"$rulec" ./pad.rule pad.rule -o one.c
"$rulec" "$work/elsewhere/pad.rule" -o - | cmp - one.c
"$rulec" --root elsewhere elsewhere/pad.rule -o - | cmp - one.c

# `use` looks beside the file, then in -I, then among the stock rules. It brings no rules.
mkdir 'my lib'
echo 'use "../main.rule"; def unit = 1; def limit = 7; nop Identity(x);' >'my lib/near.rule'
echo 'use "near.rule"; use "common.rule"; nop Mul(x, unit) if fits(x, x);' >main.rule
expect 1 "cannot find the file 'near.rule'" "$rulec" main.rule -o main.c
expect 0 '' "$rulec" main.rule -I 'my lib' -o main.c --depfile main.d
grep -qF 'my\ lib/near.rule' main.d && grep -q 'rule_count = 1,' main.c || fail 'use'

# Another file's defs neither outrank those that a file uses, nor capture its variables.
echo 'def unit = 2; def x = 3; def half = 0.5; def limit = 8; def Mine(a) = a;' >far.rule
expect 0 '' "$rulec" main.rule far.rule -I 'my lib' -o far.c
cmp main.c far.c
echo 'nop Mul(y, half);' >distant.rule
expect 1 "'use' its file" "$rulec" distant.rule far.rule -o out.c
echo 'nop Relu(y) if y.size < limit;' >unsure.rule
expect 0 '' "$rulec" unsure.rule far.rule -o out.c
expect 1 "define 'limit'" "$rulec" unsure.rule far.rule main.rule -I 'my lib' -o out.c

# Text stays text, in C and in Markdown.
mkdir 'a*'
odd='a*/"é\ ??) %s $(x).rule'
cat >"$odd" <<'END'
# */ "quoted" \ ??/ %n <b>|
Relu(Relu(x)) if x.format != "*/ /* ??/ \\ \" é" -> Relu(x);
END
"$rulec" "$odd" -o odd.c
expect 0 '' cc -std=c11 -Wall -Wextra -Wpedantic -Werror -I "$top_srcdir/src" -fsyntax-only odd.c
expect 0 '\<b\>\|' "$rulec" doc "$odd"

# A built program has the new passes beside the stock ones, and runs from anywhere.
touch 'elsewhere/my opt' && chmod 640 'elsewhere/my opt'
expect 0 '' "$rulec" build pad.rule "$odd" -o 'elsewhere/my opt'
expect 0 750 stat -c %a 'elsewhere/my opt'
expect 0 '*/ "quoted" \ ??/ %n <b>|' 'elsewhere/my opt' --list-passes
expect 0 'eliminate_nop_pad' 'elsewhere/my opt' --list-passes
expect 0 'pad.rule:1' 'elsewhere/my opt' "$top_srcdir/examples/models/two_pads_opset10.onnx" \
    -p pad --trace -o out.onnx

# The C for the rules of this project draws no warning.
cd "$top_srcdir"
for rules in tests/compiler/features.rule "$(find rules -name '*.rule' | LC_ALL=C sort)"; do
    # shellcheck disable=SC2086
    "$rulec" -Werror $rules -o "$work/all.c"
    cc -std=c11 -Wall -Wextra -Wshadow -Werror -I src -fsyntax-only "$work/all.c"
done
