. "$top_srcdir/tests/support/lib.sh"
command -v z3 >/dev/null || skip 'z3 is not installed'

check 'the stock rules that are quick to prove still are; scripts/prove tries the rest'
awk -F '\t' -v OFS='\t' '$5 >= 100000 { $3 = "not proved" } 1' "$top_srcdir/rules/verdicts.tsv" >quick.tsv
on_stock_rules rulec prove --no-replay --expect "$work/quick.tsv"
