#!/bin/sh
# No inferred shape and no computed value contradicts the ONNX project's test cases: those in the
# archive $RULEC_CONFORMANCE, or else those of the onnx package.
. "$top_srcdir/tests/support/lib.sh"

check 'the test cases can be found'
disputed='^$'
archive=${RULEC_CONFORMANCE-$top_srcdir/../shared/onnx-conformance.tar.xz}
PATH=${RULEC_PYTHON_ENV:-$top_srcdir/build/python}/bin:$PATH
if [ -f "$archive" ]; then
    tar -xJf "$archive" -C "$work"
    cases=$work
elif python3 -c 'import onnx' 2>/dev/null; then
    cache=$top_srcdir/build
    [ -w "$cache" ] || cache=$work
    cases=$(python3 "$top_srcdir/tests/interop/backend_cases.py" "$cache")
    # The first expects LogSoftmax's precision from steps that each round to f16. The second divides
    # by the part of a window that hangs over the padded input, which ONNX Runtime does not.
    disputed='small_log_probability_float16.*_expanded(_ver18)?$'
    disputed="$disputed|3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"
else
    skip "this needs Python's onnx package, which scripts/test installs"
fi

check 'inference and evaluation agree with each case'
cd "$cases"
find . -name test_data_set_0 | sed 's,/test_data_set_0$,,' | grep -Ev "$disputed" | sort |
    xargs "$top_builddir/tests/model/ops/conformance"
