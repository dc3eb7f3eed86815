#!/bin/sh
# Lowers the examples without Python, so that the sanitizers see the planner and the emitter.
# --verify evaluates the primitives by their ONNX meanings. tests/interop runs the kernels.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
models=$top_srcdir/examples/models

lower() {
    "$top_builddir/rulec-opt" "$models/decoder_layer.onnx" -o "$work/out" "$@" 2>"$work/said"
}

sized() {
    lower --dim batch=2 --dim length=7 "$@"
}

kernel_count() {
    grep -c '^@pypto.frontend.jit' "$work/out/kernels.py"
}

lower --target atlas_a2 && exit 1
grep -q -e '--dim batch=N --dim length=N' "$work/said"
[ ! -e "$work/out" ]

for chip in atlas_a2 atlas_a3 ascend_950; do
    sized --target $chip --verify
    grep -q "\"chip\": \"$chip\"" "$work/out/manifest.json"
    "$top_builddir/rulec-opt" --list-ops --target $chip | grep -q '^| Swap | transpose | f16 '
done
fused=$(kernel_count)

sized --target atlas_a2 --no-fuse --verify
[ "$(kernel_count)" -gt "$fused" ]

sized --target atlas_a2 --precision fp16 --verify
grep -q 'pypto.cast(.*DT_FP16' "$work/out/kernels.py"

node=$(sed -n 's/.*{"node": "\([^"]*\)", "primitive": "Product".*/\1/p' "$work/out/manifest.json" | head -n 1)
sized --target atlas_a2 --tile "$node=32x16x48"
grep -q 'set_cube_tile_shapes(\[32, 32\], \[16, [0-9]*\], \[48, 48\])' "$work/out/kernels.py"
sized --target atlas_a2 --tile "$node=8x16x48" && exit 1
grep -q 'multiples of 16' "$work/said"

[ "$(find "$work/out" -mindepth 1 | wc -l)" -eq 7 ]
