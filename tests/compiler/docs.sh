#!/bin/sh
# Runs what the manual shows.
#
# A page's ```rule blocks are tested together, as one file. A block that has a name, as in
# ```rule my.rule, is saved under it instead. In a ```console block, each line after "$ " is run,
# and must print the lines below it, apart from "..." and figures of time and effort.
. "$top_srcdir/tests/support/lib.sh"
ln -s "$top_srcdir/examples" examples

without_figures() {
    sed -E 's/[0-9][0-9,.]* (ms|runs|graphs)/N \1/g'
}

# Runs $command, if there is one, against the file `wanted`.
run_command() {
    [ -n "$command" ] || return 0
    status=0 wanted_status=0
    sh -c "$command" >said 2>&1 </dev/null || status=$?
    cat said
    if grep -q 'error:' wanted; then wanted_status=1; fi
    [ $status = $wanted_status ] || fail "'$command' gave status $status"
    without_figures <said >found
    if without_figures <wanted | grep -vx '\.\.\.' | grep -vxFf found; then
        fail "'$command' did not print the lines above"
    fi
    command=
}

run_page() {
    block= command=
    : >page.rule
    while IFS= read -r line; do
        case $block:$line in
        ':```rule') block=page.rule ;;
        ':```rule '*) block=${line#* } && : >"$block" ;;
        ':```console') block=console ;;
        *':```') run_command && block= ;;
        'console:$ '*) run_command && command=${line#* } && : >wanted ;;
        console:*) printf '%s\n' "$line" >>wanted ;;
        :*) ;;
        *) printf '%s\n' "$line" >>"$block" ;;
        esac
    done <"$page"
    if grep -Eq '(^| )test ' page.rule; then
        rulec test -Werror page.rule
    else
        rulec -Werror page.rule -o page.c
    fi
}

for page in "$top_srcdir"/*.md "$top_srcdir"/docs/*.md "$top_srcdir"/examples/*/README.md; do
    check "the rules and commands in ${page#"$top_srcdir"/} work"
    run_page
done

check 'the tests of features.rule pass'
rulec test -Werror "$top_srcdir/tests/compiler/features.rule"

check 'the reference has every function'
for name in $(sed -n 's/^RC_FUNCTION[0-9](\([a-z_0-9]*\),.*/\1/p' "$top_srcdir/src/rulec_functions.def"); do
    holds "$top_srcdir/docs/language.md" "\`$name("
done

check "docs/passes.md is up to date; 'make update-passes' writes it"
on_stock_rules rulec doc --built-in --verdicts "$top_srcdir/rules/verdicts.tsv" |
    diff "$top_srcdir/docs/passes.md" -
