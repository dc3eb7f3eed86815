#!/bin/sh
# The editors know each keyword and dtype, and Vim, if it is here, colors a rule as intended.
. "$top_srcdir/tests/support/lib.sh"
cd "$top_srcdir"

check 'the editors know each keyword and dtype'
keywords=$(sed -n 's/^"\([a-z]*\)"  *return .*/\1/p' grammar/rule.l)
dtypes=$(sed -n 's/^ *\[RC_[A-Z0-9]*\] = {"\([a-z0-9]*\)".*/\1/p' src/model/tensor/dtype.c)
[ -n "$keywords" ] && [ -n "$dtypes" ] || fail 'the lists of words are empty'
for word in $keywords $dtypes; do
    if ! grep '^syntax keyword' editors/vim/syntax/rule.vim | grep -qw "$word" ||
        ! grep -q "[(|]${word}[|)]" editors/textmate/rule.tmLanguage.json; then
        fail "an editor lacks '$word'"
    fi
done

check 'Vim colors a rule as intended'
vim --version 2>/dev/null | grep -q '+syntax' || skip 'there is no Vim to try the highlighting in'
echo 'nop Pad(x, mode = "a#{len(x)}") if x.dtype == f32 ~> 1.5; # if' >"$work/sample.rule"
vim -es -u NONE -i NONE -N --cmd 'set runtimepath^=editors/vim' --cmd 'syntax on' "$work/sample.rule" \
    -c "call writefile([join(map([1, 5, 21, 23, 33, 47, 51, 54, 61], {_, c -> synIDattr(synID(1, c, 1), 'name')}))], '$work/colors')" \
    -c quit
echo ruleStatement ruleNode ruleString ruleFunction ruleClause ruleDtype ruleArrow ruleNumber ruleComment |
    diff - "$work/colors"
