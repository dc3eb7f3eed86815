. "$top_srcdir/tests/support/lib.sh"
command -v z3 >/dev/null || skip 'z3 is not installed'

check 'the stock rules that are quick to prove still are; scripts/prove tries the rest'
awk -F '\t' -v OFS='\t' '$5 >= 100000 { $3 = "not proved" } 1' "$top_srcdir/rules/verdicts.tsv" >quick.tsv
on_stock_rules rulec prove --no-replay --expect "$work/quick.tsv"

check 'the nop rules, and those that lower a Transpose, are proved to rank 5'
awk -F '\t' '$1 ~ /^rules\/(nop|ascend\/transpose)/ || $7 ~ /^nop / ||
             $2 == "widen_integers" && $7 ~ /Transpose/' "$top_srcdir/rules/verdicts.tsv" >promised.tsv
test "$(cut -f 3,4 promised.tsv | sort -u | xargs)" = 'proved 5 proved 6'
