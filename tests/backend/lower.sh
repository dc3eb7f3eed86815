#!/bin/sh
# Lowers the examples without Python, so that the sanitizers see the planner and the emitter.
# --verify evaluates the primitives by their ONNX meanings. tests/interop runs the kernels.
. "$top_srcdir/tests/support/lib.sh"

# lower STATUS OPTION...
lower() {
    lower_status=$1
    shift
    run "$lower_status" rulec-opt "$top_srcdir/examples/models/decoder_layer.onnx" -o out "$@"
}

sized() {
    lower "$@" --dim batch=2 --dim length=7
}

kernel_count() {
    grep -c '^@pypto.frontend.jit' out/kernels.py
}

check 'lowering asks for the sizes that are not bound'
lower 1 --target atlas_a2
says '--dim batch=N --dim length=N'
[ ! -e out ]

for chip in atlas_a2 atlas_a3 ascend_950; do
    check "the decoder layer lowers for $chip, and verifies"
    sized 0 --target $chip --verify
    holds out/manifest.json "\"chip\": \"$chip\""
    rulec-opt --list-ops --target $chip | grep -q '^| Swap | transpose | f16 '
done
fused=$(kernel_count)

check '--no-fuse makes more kernels'
sized 0 --target atlas_a2 --no-fuse --verify
[ "$(kernel_count)" -gt "$fused" ]

check '--precision fp16 casts'
sized 0 --target atlas_a2 --precision fp16 --verify
grep -q 'pypto.cast(.*DT_FP16' out/kernels.py

check '--tile is obeyed, or refused with the reason'
node=$(sed -n 's/.*{"node": "\([^"]*\)", "primitive": "Product".*/\1/p' out/manifest.json | head -n 1)
sized 0 --target atlas_a2 --tile "$node=32x16x48"
grep -q 'set_cube_tile_shapes(\[32, 32\], \[16, [0-9]*\], \[48, 48\])' out/kernels.py
sized 1 --target atlas_a2 --tile "$node=8x16x48"
says 'multiples of 16'

check 'lowering again leaves no stray file'
[ "$(find out -mindepth 1 | wc -l)" -eq 7 ]
