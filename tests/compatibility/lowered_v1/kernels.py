"""Kernels for atlas_a2, written by rulec-opt. model.py launches them."""

import pypto


# 2 operators, from d
# to y.
# A kernel begins here because it is the first.
# Bytes that its largest tiles take: UB 192.
@pypto.frontend.jit
def k0_y(
    x: pypto.Tensor([2, 4], pypto.DT_FP32),
    d_4: pypto.Tensor([1, 4], pypto.DT_FP32),
    y_out: pypto.Tensor([2, 4], pypto.DT_FP32),
):
    # d
    pypto.set_vec_tile_shapes(2, 8)
    d = x - d_4
    # y
    y = pypto.relu(d)
    y_out[:] = y
