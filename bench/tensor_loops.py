"""Compare the loops over large tensors with numpy's.

    make -C build/release bench/tensor_loops
    python bench/tensor_loops.py build/release/bench/tensor_loops

Both sides work on a 4096 x 4096 matrix in memory, and write into an array that already exists.
A figure is the least processor time of seven runs.
"""

import argparse
import subprocess
import time
import timeit
from collections.abc import Callable

import numpy as np

SIDE = 4096


def numpy_loops() -> dict[str, Callable[[], object]]:
    w = np.random.default_rng(0).random((SIDE, SIDE), np.float32) - np.float32(0.5)
    twin, half, row, column = w.copy(), w.astype(np.float16), w[:1].copy(), w[:, :1].copy()
    out, spare, out16 = np.ones_like(w), np.ones_like(w), np.ones_like(half)
    out64, wide = np.ones(w.shape), np.ones((SIDE, 2 * SIDE), np.float32)
    return {
        "transpose": lambda: np.copyto(out, w.T),
        "transpose f16": lambda: np.copyto(out16, half.T),
        "scale by a number": lambda: np.multiply(w, w[0, 0], out=out),
        "scale as a rule does": lambda: np.multiply(w, 0.1, out=out, dtype=np.float64),
        "scale by a row": lambda: np.multiply(w, row, out=out),
        "scale by a column": lambda: np.multiply(w, column, out=out),
        "scale f16": lambda: np.multiply(half, half[0, 0], out=out16),
        "scale, then transpose": lambda: np.copyto(out, np.multiply(w, row, out=spare).T),
        "cast to f16": lambda: np.copyto(out16, w),
        "cast from f16": lambda: np.copyto(out, half),
        "cast to f64": lambda: np.copyto(out64, w),
        "concatenate": lambda: np.concatenate([w, w], axis=1, out=wide),
        "compare": lambda: np.array_equal(w, twin),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built bench/tensor_loops")
    ours = subprocess.run([parser.parse_args().program], capture_output=True, text=True, check=True)
    loops = numpy_loops()
    print("| Loop | rulec, ms | numpy, ms |\n|---|---|---|")
    for line in ours.stdout.splitlines():
        name, milliseconds = line.split("\t")
        theirs = min(timeit.repeat(loops[name], timer=time.thread_time, number=1, repeat=7))
        print(f"| {name} | {float(milliseconds):.1f} | {theirs * 1e3:.1f} |")


if __name__ == "__main__":
    main()
