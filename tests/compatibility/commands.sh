#!/bin/sh
# commands.sh MODEL: uses each option of rulec-opt on the decoder layer, in the current folder.
set -eux
model=$1

rulec-opt --help >help.txt
rulec-opt --version
rulec-opt --list-passes >passes.txt
rulec-opt --list-ops --target atlas_a3 >ops.md

rulec-opt "$model" -o small.onnx --report report.json --depfile small.d --dot small.dot --verify
rulec-opt - -o - -q --single-file <small.onnx >piped.onnx
rulec-opt "$model" --output exact.onnx --exact --external-data --growth-limit 64K --quiet
rulec-opt "$model" -o some.onnx -p nops --enable fold_constants --skip eliminate_nop_pad
rulec-opt "$model" -o new.onnx --opset 23 --inline-functions --freeze-inputs
rulec-opt "$model" -o cut.onnx --outputs v90 --keep v90 --shape x=1,4,8
rulec-opt "$model" --print --trace --stop-after 3 --explain v90 >text.txt 2>trace.txt

rulec-opt "$model" -o kernels --target atlas_a2 --dim batch=1 --dim length=4 --report lowered.json
node=$(sed -n 's/.*"node": "\([^"]*\)", "primitive": "Product".*/\1/p' kernels/manifest.json | head -n 1)
rulec-opt "$model" -o kernels --target atlas_a2 --shape x=1x4x8 --tile "$node=16x16x16" --no-fuse
rulec-opt "$model" -o kernels --target ascend_950 --shape x=1x4x8 --precision fp16 --host-fallback
