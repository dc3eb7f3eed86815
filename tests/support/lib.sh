# shellcheck shell=sh disable=SC2154
# What the shell tests share. `make check` sets $top_srcdir and $top_builddir.
#
# A test starts in an empty folder, $work, with the built programs on the PATH. It stops at the first
# command that fails, and then names the check that the command belongs to.
set -eu
PATH=$top_builddir:$PATH
work=$(mktemp -d)
cd "$work"
current_check='setting up'

finish() {
    case $? in
    0 | 77) ;;
    *) echo "FAILED: $current_check" >&2 ;;
    esac
    rm -rf "$work"
}
trap finish EXIT

# check NAME: says what the commands that follow are meant to show.
check() {
    current_check=$1
    echo "== $1"
}

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# run STATUS COMMAND...: keeps standard output in $work/printed, and standard error in $work/said.
run() {
    wanted_status=$1 status=0
    shift
    printf '$ %s\n' "$*"
    "$@" >"$work/printed" 2>"$work/said" || status=$?
    cat "$work/said"
    [ "$status" = "$wanted_status" ] || fail "the status is $status, not $wanted_status"
}

# holds FILE TEXT
holds() {
    grep -qF -- "$2" "$1" || fail "${1##*/} lacks '$2'"
}

# These three are about the last run.
says() { holds "$work/said" "$1"; }
prints() { holds "$work/printed" "$1"; }
prints_nothing() { [ ! -s "$work/printed" ] || fail 'it wrote to standard output'; }

# expect STATUS TEXT COMMAND...
expect() {
    expected_status=$1 expected_text=$2
    shift 2
    run "$expected_status" "$@"
    says "$expected_text"
}

# quietly COMMAND...: it must succeed without a word.
quietly() {
    run 0 "$@"
    prints_nothing
    [ ! -s "$work/said" ] || fail 'it wrote to standard error'
}

# on_stock_rules COMMAND...: runs it in the source folder, with each stock rule file added.
on_stock_rules() (
    cd "$top_srcdir"
    # shellcheck disable=SC2046
    "$@" $(find rules -name '*.rule' ! -name meanings.rule | LC_ALL=C sort)
)
