"""The model, as launches of kernels.py. Written by rulec-opt."""

import torch

from . import kernels, runtime


def run(inputs, device="npu:0"):
    """Runs the model on an NPU. Takes and returns tensors by the model's own names."""
    return runtime.run(forward, inputs, runtime.npu(device))


def forward(device, weights, x):
    buffer0 = device.empty(8, torch.float32)

    # Up to y
    device.launch(
        kernels.k0_y,
        [
            x,
            weights["d_4"],
        ],
        [buffer0.view([2, 4])],
    )
    return [
        buffer0.view([2, 4]),
    ]
