. "$top_srcdir/tests/support/lib.sh"

check 'each stock rule has a test where it fires and one where it must not, and they all pass'
on_stock_rules rulec test --coverage
