# shellcheck shell=sh
# Set-up that scripts/demo, scripts/test and .ci/run share. They source it from the top folder.

build_packages='autoconf automake bison check flex gcc libc6-dev libprotobuf-c-dev libtool make
    pkgconf protobuf-c-compiler'
# shellcheck disable=SC2034
test_packages='abigail-tools ca-certificates cmake g++ git graphviz groff-base meson ninja-build
    python3-venv z3'
requirements=tests/interop/requirements.txt
jobs=$(nproc)

step()
{
    printf '\n== %s\n' "$*" >&2
}

as_root()
{
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing.
need()
{
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so install the likes of these yourself:" "$@" >&2
        return
    fi
    missing=
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0

    step "Installing$missing"
    as_root apt-get update -qq || true # a broken source that we do not need is no reason to stop
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -o DPkg::Lock::Timeout=300 -qq -y --no-install-recommends $missing >/dev/null
}

# configure NAME [ARGUMENT...] configures build/NAME, unless it already has those arguments.
configure()
{
    folder=build/$1
    shift
    step "Building in $folder"
    # shellcheck disable=SC2086
    need $build_packages
    [ -f Makefile.in ] || autoreconf --install
    mkdir -p "$folder"
    if [ ! -f "$folder/Makefile" ] || [ "$(cat "$folder/arguments" 2>/dev/null)" != "$*" ]; then
        [ ! -f "$folder/Makefile" ] || make -s -C "$folder" clean
        (cd "$folder" && ../../configure --quiet "$@")
        echo "$*" >"$folder/arguments"
    fi
}

# build NAME [CONFIGURE_ARGUMENT...] builds in build/NAME.
build()
{
    configure "$@"
    make -s -k -j"$jobs" -C "build/$1"
}

# make_python FOLDER makes an empty Python environment, or one with only torch.
make_python()
{
    # PyPI's torch brings several gigabytes of GPU libraries, and conda-forge has one without.
    torch=pytorch-cpu=$(sed -n 's/^torch==//p' "$requirements")
    if ! command -v micromamba >/dev/null ||
        ! micromamba create -q -y -p "$1" -c conda-forge python=3.11 pip "$torch"; then
        need python3-venv
        rm -rf "$1"
        python3 -m venv "$1"
    fi
}

# Puts a Python environment for the tests first on the PATH: the one in $RULEC_PYTHON_ENV as it is,
# or else build/python, which it keeps up to date.
use_python()
{
    environment=${RULEC_PYTHON_ENV:-$PWD/build/python}
    if [ -z "${RULEC_PYTHON_ENV-}" ] && ! cmp -s $requirements "$environment/requirements.txt"; then
        step "Installing Python packages in $environment"
        if [ ! -f "$environment/requirements.txt" ]; then
            rm -rf "$environment"
            make_python "$environment"
        fi
        # The tests import few of the modules, and Python compiles those as it does.
        "$environment/bin/python" -m pip install -q --no-compile --root-user-action=ignore \
            -r $requirements
        cp $requirements "$environment/requirements.txt"
    fi
    PATH=$environment/bin:$PATH
}

# tally FILE... prints "N passed, N failed, N skipped" for automake's .trs and pytest's XML files.
tally()
{
    cat "$@" 2>/dev/null | sed 's/<testsuite /\n&/' | awk '
        function number(name) {
            return match($0, " " name "=\"[0-9]+") ? substr($0, RSTART + length(name) + 3) + 0 : 0
        }
        /^:test-result: (PASS|XFAIL)/ { passed++ }
        /^:test-result: (FAIL|XPASS|ERROR)/ { failed++ }
        /^:test-result: SKIP/ { skipped++ }
        /^<testsuite / {
            bad = number("failures") + number("errors")
            failed += bad
            skipped += number("skipped")
            passed += number("tests") - bad - number("skipped")
        }
        END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }'
}

# check NAME runs `make check` in build/NAME, and gathers the results in build/NAME/check.results.
check()
{
    step "Running make check in build/$1"
    find "build/$1" -name '*.trs' -delete
    outcome=0
    make -s -k -j"$jobs" -C "build/$1" check VERBOSE=1 || outcome=1
    find "build/$1" -name '*.trs' -exec cat {} + >"build/$1/check.results"
    # A test that does not compile leaves no result of its own.
    [ $outcome = 0 ] || grep -q '^:test-result: \(FAIL\|XPASS\|ERROR\)' "build/$1/check.results" ||
        echo ':test-result: ERROR' >>"build/$1/check.results"
    return $outcome
}
