#!/bin/sh
# No inferred shape and no computed value contradicts the ONNX project's test cases.
set -eu

archive=${RULEC_CONFORMANCE:-$top_srcdir/../shared/onnx-conformance.tar.xz}
if [ ! -f "$archive" ]; then
    echo "skipped: set RULEC_CONFORMANCE to an archive of ONNX's backend test data"
    exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -xJf "$archive" -C "$work"
cd "$work"
find . -name test_data_set_0 | sed 's,/test_data_set_0$,,' | sort |
    xargs "$top_builddir/tests/model/ops/conformance"
