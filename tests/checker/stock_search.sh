. "$top_srcdir/tests/support/lib.sh"

check 'the search refutes none of the stock rules, and makes each of them fire'
on_stock_rules rulec check --effort 10
