"""A stand-in for the pypto module that enforces PyPTO 0.2.0's manual, which the wheel does not.

Its limits are written from the manual and not from rules/ascend, so that each checks the other.
The 950's 8-bit floats are from the manual of 0.2.1.
It computes with torch, and on torch's meta device it checks shapes alone.
"""

import math
import operator
import types
from dataclasses import dataclass

import torch

F32, F16, BF16 = torch.float32, torch.float16, torch.bfloat16
I8, I16, I32, I64 = torch.int8, torch.int16, torch.int32, torch.int64
U8, U16, U32, BOOL = torch.uint8, torch.uint16, torch.uint32, torch.bool
FP8 = {torch.float8_e4m3fn, torch.float8_e5m2, torch.float8_e8m0fnu}
FLOATS = {F32, F16, BF16}
NUMBERS = FLOATS | {I16, I32}
PLAIN = NUMBERS | {I8, U8, U16, U32}
DTYPES = {
    "FP32": F32, "FP16": F16, "BF16": BF16, "INT8": I8, "INT16": I16, "INT32": I32, "INT64": I64,
    "UINT8": U8, "UINT16": U16, "UINT32": U32, "BOOL": BOOL, "FP8E4M3": torch.float8_e4m3fn,
    "FP8E5M2": torch.float8_e5m2, "FP8E8M0": torch.float8_e8m0fnu,
}  # fmt: skip
CASTS = {
    F32: {F16, BF16, I64, I32, I16}, F16: {F32, I32, I16, I8, U8}, BF16: {F32, I32},
    I32: {F32, I64, I16}, I16: {F32, F16}, I64: {F32, I32}, U8: {F16}, I8: {F16},
}  # fmt: skip
CASTS_950 = {torch.float8_e4m3fn: {F32}, torch.float8_e5m2: {F32}}
SWAPS = {4: {(0, 2), (1, 2), (1, 3), (2, 3)}, 5: {(3, 4)}}


@dataclass
class Chip:
    is_950: bool
    ub: int
    l0c: int
    l1: int = 524288
    l0ab: int = 65536


CHIPS = {
    "atlas_a2": Chip(False, 196608, 131072),
    "atlas_a3": Chip(False, 196608, 131072),
    "ascend_950": Chip(True, 253952, 262144),
}


def align(number, step):
    return -(-number // step) * step


def tile_bytes(tile, dtype):
    return math.prod(tile[:-1]) * align(tile[-1] * dtype.itemsize, 32)


@dataclass
class Element:
    dtype: torch.dtype
    value: float


def scalar(element):
    assert math.isfinite(element.value), "the wheel would make it finite"
    return torch.tensor(element.value, dtype=element.dtype)


class Tensor:
    """A value in a kernel."""

    def __init__(self, manual, data, is_parameter=False):
        assert 0 < data.numel() <= 2**31 - 1, f"a tensor has {data.numel()} elements"
        self.manual, self.data, self.is_parameter = manual, data, is_parameter
        self.shape, self.dtype = list(data.shape), data.dtype
        self.is_written = self.is_view = False

    def __setitem__(self, where, value):
        assert where == slice(None) and self.is_parameter and not value.is_parameter
        assert (value.shape, value.dtype) == (self.shape, self.dtype)
        self.data.copy_(value.data)
        self.is_written = True

    def __add__(self, other):
        return self.manual.arithmetic(operator.add, NUMBERS, self, other)

    def __sub__(self, other):
        return self.manual.arithmetic(operator.sub, NUMBERS, self, other)

    def __mul__(self, other):
        return self.manual.arithmetic(operator.mul, NUMBERS, self, other)

    def __truediv__(self, other):
        return self.manual.arithmetic(operator.truediv, FLOATS, self, other)


class Manual:
    """Its public methods are PyPTO's functions. `swaps` counts the transposes."""

    CastMode = types.SimpleNamespace(CAST_TRUNC="trunc")
    Element = Element

    def __init__(self, chip):
        self.chip = CHIPS[chip]
        self.frontend = types.SimpleNamespace(jit=self._jit)
        self.swaps = 0
        self._vector_tile = self._cube_tile = None
        for name, dtype in DTYPES.items():
            setattr(self, f"DT_{name}", dtype)
        for name in ["abs", "exp", "log", "sqrt", "reciprocal"]:
            self._define_unary(name, FLOATS)
        for name in ["neg", "floor", "ceil", "round"]:
            self._define_unary(name, NUMBERS)
        for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
            self._define_binary(name, {F16, F32})
        for name in ["maximum", "minimum"]:
            self._define_binary(name, NUMBERS)

    @staticmethod
    def Tensor(shape, dtype):
        return shape, dtype

    def _jit(self, kernel):
        def launch(*arguments):
            declared = list(kernel.__annotations__.values())
            assert [(list(a.shape), a.dtype) for a in arguments] == declared
            assert all(a.is_contiguous() and 1 <= a.dim() <= 5 for a in arguments)
            self._vector_tile = self._cube_tile = None
            tensors = [Tensor(self, argument, is_parameter=True) for argument in arguments]
            kernel(*tensors)
            assert tensors[-1].is_written
            places = [t.data.data_ptr() for t in tensors]
            for tensor, place in zip(tensors, places):
                assert not (tensor.is_written and place and places.count(place) > 1), "aliased"

        return launch

    def _define_unary(self, name, dtypes):
        def apply(x):
            return self._vector(getattr(torch, name)(x.data), dtypes, x)

        setattr(self, name, apply)

    def _define_binary(self, name, dtypes):
        setattr(self, name, lambda a, b: self.binary(getattr(torch, name), dtypes, a, b))

    def _tile_for(self, shape):
        assert self._vector_tile, "no tile is set"
        assert len(self._vector_tile) == len(shape), f"tile {self._vector_tile} for {shape}"
        return self._vector_tile

    def _vector(self, data, dtypes, *operands, scratch=0):
        """An operation that holds a tile of each operand and of its result."""
        assert operands[-1].dtype in dtypes, f"{operands[-1].dtype} is not documented"
        assert all(2 <= len(x.shape) <= 4 for x in operands) and data.dim() <= 4
        tile = self._tile_for(data.shape)
        needed = sum(tile_bytes(tile, x.dtype) for x in [*operands, data]) + scratch
        assert needed <= self.chip.ub, f"tile {tile} needs {needed} bytes"
        return Tensor(self, data)

    def _operand(self, x, like):
        if isinstance(x, Tensor):
            return x.data
        if not isinstance(x, Element):
            x = Element(F32 if isinstance(x, float) else I32, x)
        assert x.dtype == like.dtype
        return scalar(x)

    def _broadcasting(self, data, dtypes, *operands, scratch=0):
        tensors = [x for x in operands if isinstance(x, Tensor)]
        for x in tensors:  # one axis is the wheel's limit; the manual allows more
            assert len(x.shape) == data.dim() and sum(map(operator.ne, x.shape, data.shape)) <= 1
        return self._vector(data, dtypes, *tensors, scratch=scratch)

    def binary(self, function, dtypes, a, b, scratch=0):
        other = self._operand(b, a)
        assert other.dtype == a.dtype
        return self._broadcasting(function(a.data, other), dtypes, a, b, scratch=scratch)

    def arithmetic(self, function, dtypes, a, b):
        """An operator's number takes the tensor's dtype, if it is of the same kind."""
        if not isinstance(b, Tensor):
            assert isinstance(b, float) == a.dtype.is_floating_point
            b = Element(a.dtype, b)
        return self.binary(function, dtypes, a, b)

    def set_vec_tile_shapes(self, *tile):
        assert min(tile) > 0 and len(tile) <= 4
        self._vector_tile = list(tile)

    def set_cube_tile_shapes(self, m, k, n):
        for l0, l1 in (m, k, n):
            assert 0 < l0 <= l1 and l0 % 16 == 0 and l1 % l0 == 0
        self._cube_tile = m, k, n

    def pow(self, a, b):
        *outer, last = self._tile_for(a.shape)
        scratch = math.prod(outer) * (2 * last + 3 * last // 8) * 4
        return self.binary(torch.pow, FLOATS, a, b, scratch)

    def where(self, condition, a, b):
        def data_of(x):
            x = Element(F32, x) if isinstance(x, float) else x
            return x.data if isinstance(x, Tensor) else scalar(x)

        assert condition.dtype == BOOL and data_of(a).dtype == data_of(b).dtype in FLOATS
        data = torch.where(condition.data, data_of(a), data_of(b))
        return self._broadcasting(data, NUMBERS | {BOOL}, condition, a, b)

    def cast(self, x, dtype, mode=None):
        more = CASTS_950 if self.chip.is_950 else {}
        assert dtype in CASTS.get(x.dtype, set()) | more.get(x.dtype, set())
        assert (mode == "trunc") == (x.dtype.is_floating_point and not dtype.is_floating_point)
        return self._vector(x.data.to(dtype), {x.dtype}, x)

    def _reduce(self, function, dtypes, x, axis, keep):
        tile = self._tile_for(x.shape)
        assert tile_bytes(tile, x.dtype) <= 65536
        assert tile[-1] * x.dtype.itemsize % 32 == 0 and tile[-2] <= 255
        return self._vector(function(x.data, axis, keep).to(x.dtype), dtypes, x)

    def sum(self, x, axis, keep):
        return self._reduce(torch.sum, {F32}, x, axis, keep)

    def amax(self, x, axis, keep):
        return self._reduce(torch.amax, FLOATS, x, axis, keep)

    def amin(self, x, axis, keep):
        return self._reduce(torch.amin, FLOATS, x, axis, keep)

    def cumsum(self, x, axis):
        return self._vector(x.data.cumsum(axis, dtype=x.dtype), NUMBERS, x)

    def reshape(self, x, shape):
        return Tensor(self, x.data.reshape(shape))

    def clone(self, x):
        assert self._tile_for(x.shape)[-1] * x.dtype.itemsize % 32 == 0
        return self._vector(x.data.clone(), {x.dtype}, x)

    def view(self, x, shape, offsets):
        data = x.data[tuple(slice(start, start + n) for start, n in zip(offsets, shape))]
        assert list(data.shape) == shape and min(offsets) >= 0
        window = self._vector(data, {x.dtype}, x)
        window.is_view = True
        return window

    def concat(self, parts, axis):
        assert 2 <= len(parts) <= 128 and len({x.dtype for x in parts}) == 1
        return self._vector(torch.cat([x.data for x in parts], axis), NUMBERS | {I8}, parts[0])

    def expand_clone(self, x, shape):
        return self._broadcasting(x.data.expand(shape).clone(), PLAIN | {BOOL}, x)

    def index_select(self, x, axis, index):
        assert index.dtype in {I32, I64} and len(index.shape) == 1
        assert x.is_parameter and index.is_parameter, "the wheel misreads computed operands"
        assert index.data.is_meta or 0 <= index.data.min() <= index.data.max() < x.shape[axis]
        dtypes = NUMBERS | {I8} | (FP8 if self.chip.is_950 else set())
        return self._vector(x.data[(slice(None),) * axis + (index.data.long(),)], dtypes, x)

    def transpose(self, x, i, j):
        rank, size = len(x.shape), x.dtype.itemsize
        assert x.dtype in PLAIN - {I8, U8} | (FP8 if self.chip.is_950 else set())
        assert 2 <= rank <= 5 and -rank <= min(i, j) and max(i, j) < rank
        i, j = sorted([i % rank, j % rank])
        tile = self._tile_for(x.shape)
        is_idle = i == j or x.shape[i] == x.shape[j] == 1
        if is_idle:
            assert tile[-1] * size % 32 == 0
        else:
            assert rank <= 3 or (i, j) in SWAPS[rank], f"axes {i} and {j} at rank {rank}"
        moved = list(tile)
        moved[i], moved[j] = tile[j], tile[i]
        needed = tile_bytes(tile, x.dtype) + tile_bytes(moved, x.dtype)
        if j == rank - 1 and not is_idle:
            others = math.prod(tile) // (tile[i] * tile[j])
            needed += others * align(tile[i], 32 if size == 1 else 16) * align(tile[j] * size, 32)
        assert needed <= self.chip.ub, f"tile {tile} needs {needed} bytes"
        self.swaps += 1
        return Tensor(self, x.data.transpose(i, j))

    def matmul(self, a, b, dtype, a_trans=False, b_trans=False):
        assert a.dtype == b.dtype in FLOATS and dtype in {a.dtype, F32}
        assert 2 <= len(a.shape) == len(b.shape) <= 4 and max(a.shape[-1], b.shape[-1]) <= 65535
        assert len(a.shape) == 2 or (self._vector_tile and not (a.is_view or b.is_view))
        (m0, m1), (k0, k1), (n0, n1) = self._cube_tile
        size = a.dtype.itemsize
        assert max(m0, n0) * k0 * size <= self.chip.l0ab and m0 * n0 * 4 <= self.chip.l0c
        assert (m1 + n1) * k1 * size <= self.chip.l1
        left, right = a.data.float(), b.data.float()
        product = (left.mT if a_trans else left) @ (right.mT if b_trans else right)
        return Tensor(self, product.to(dtype))
