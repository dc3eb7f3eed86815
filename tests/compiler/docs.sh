#!/bin/sh
# Runs what the manual shows.
#
# A page's ```rule blocks are tested together, as one file. A block that has a name, as in
# ```rule my.rule, is saved under it instead. In a ```console block, each line after "$ " is run,
# and must print the lines below it, apart from "..." and figures of time and effort.
set -eu
PATH=$top_builddir:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$top_srcdir/examples" examples

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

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
    [ $status = $wanted_status ] || fail "$page: '$command' gave status $status"
    without_figures <said >found
    if without_figures <wanted | grep -vx '\.\.\.' | grep -vxFf found; then
        fail "$page: '$command' did not print the lines above"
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
        rulec test -Werror page.rule || fail "$page: its rules"
    else
        rulec -Werror page.rule -o page.c || fail "$page: its rules"
    fi
}

for page in "$top_srcdir"/*.md "$top_srcdir"/docs/*.md "$top_srcdir"/examples/*/README.md; do
    run_page
done
rulec test -Werror "$top_srcdir/tests/compiler/features.rule"

# The reference has every function.
for name in $(sed -n 's/^RC_FUNCTION[0-9](\([a-z_0-9]*\),.*/\1/p' "$top_srcdir/src/rulec_functions.def"); do
    grep -qF "\`$name(" "$top_srcdir/docs/language.md" || fail "docs/language.md lacks $name()"
done

cd "$top_srcdir"
# shellcheck disable=SC2046
rulec doc --built-in $(find rules -name '*.rule' | LC_ALL=C sort) | diff docs/passes.md - ||
    fail "docs/passes.md is out of date: run 'make update-passes'"
