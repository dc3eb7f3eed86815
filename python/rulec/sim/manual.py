"""A stand-in for the pypto module that enforces PyPTO 0.2.0's manual, which the wheel does not.

Its limits are written from the manual and not from rules/ascend, so that each checks the other.
The 950's 8-bit floats are from the manual of 0.2.1.
It computes with torch, and on torch's meta device it checks shapes alone.
"""

import functools
import math
import operator
import types
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import torch

from .setup import SimulationError

Dtypes = Collection[torch.dtype]
Function = Callable[..., torch.Tensor]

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


class LimitError(SimulationError):
    """A kernel does what the manual forbids."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise LimitError(problem)


def align(number: int, step: int) -> int:
    return -(-number // step) * step


def tile_bytes(tile: Sequence[int], dtype: torch.dtype) -> int:
    return math.prod(tile[:-1]) * align(tile[-1] * dtype.itemsize, 32)


@dataclass
class Element:
    dtype: torch.dtype
    value: float


def scalar(element: Element) -> torch.Tensor:
    require(math.isfinite(element.value), f"the scalar {element.value} is not finite")
    return torch.tensor(element.value, dtype=element.dtype)


class Tensor:
    """A value in a kernel."""

    def __init__(self, manual: "Manual", data: torch.Tensor, is_parameter: bool = False) -> None:
        require(0 < data.numel() <= 2**31 - 1, f"a tensor has {data.numel()} elements")
        self.manual, self.data, self.is_parameter = manual, data, is_parameter
        self.shape, self.dtype = list(data.shape), data.dtype
        self.is_written = self.is_view = self.is_workspace = False
        self.loops_before = manual.loops
        self.is_stored = is_parameter  # in the device's memory before the launch

    def __getitem__(self, index: int) -> int:
        require(self.is_parameter and self.dtype == I32, "a number is read only from an i32 input")
        return 0 if self.data.is_meta else int(self.data[index])

    def __setitem__(self, where: slice, value: "Tensor") -> None:
        require(where == slice(None) and not self.is_view, "only a whole tensor is assigned")
        require(not value.is_parameter, "assigning a parameter writes nothing")
        require((value.shape, value.dtype) == (self.shape, self.dtype), "the output's type differs")
        if self.is_parameter:
            require(
                value.loops_before == self.manual.loops and not value.is_workspace,
                "assigning a value from before a loop writes nothing",
            )
            self.data.copy_(value.data)
            self.is_written = True
        elif self.manual.order == "backward":
            self.manual.order = "forward"  # The loop begins again, with this value as it was.
        else:
            require(self.manual.order == "forward", "only a loop assigns to anything but an output")
            self.data = value.data

    def move(self, value: "Tensor") -> None:
        require(value is self, "only the result of scatter_update is moved, into its own operand")

    def __add__(self, other: "Tensor | float") -> "Tensor":
        return self.manual.arithmetic(operator.add, NUMBERS, self, other)

    def __sub__(self, other: "Tensor | float") -> "Tensor":
        return self.manual.arithmetic(operator.sub, NUMBERS, self, other)

    def __mul__(self, other: "Tensor | float") -> "Tensor":
        return self.manual.arithmetic(operator.mul, NUMBERS, self, other)

    def __truediv__(self, other: "Tensor | float") -> "Tensor":
        return self.manual.arithmetic(operator.truediv, FLOATS, self, other)


Operand = Tensor | Element | float


class Manual:
    """Its public methods are PyPTO's functions. `swaps` counts the transposes."""

    CastMode = types.SimpleNamespace(CAST_TRUNC="trunc")

    def __init__(self, chip: str) -> None:
        self.chip = CHIPS[chip]
        self.frontend = types.SimpleNamespace(jit=self._jit)
        self.swaps = self.loops = 0
        self.order: str | None = None  # of the loop that is running
        self._device = torch.device("cpu")
        self._vector_tile: list[int] = []
        self._cube_tile: list[list[int]] = []
        vars(self).update(Element=Element, Tensor=lambda shape, dtype: (shape, dtype), min=min)
        for name, dtype in DTYPES.items():
            setattr(self, f"DT_{name}", dtype)
        for name in ["abs", "exp", "log", "sqrt", "rsqrt", "reciprocal", "relu"]:
            self._define_unary(name, FLOATS)
        for name in ["neg", "floor", "ceil", "round"]:
            self._define_unary(name, NUMBERS)
        for name in ["eq", "ne", "lt", "le", "gt", "ge"]:
            self._define_binary(name, {F16, F32})
        for name in ["maximum", "minimum"]:
            self._define_binary(name, NUMBERS)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"the quick mode does not know pypto.{name}")

    def _jit(self, kernel: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(kernel)
        def launch(*arguments: torch.Tensor) -> None:
            given = [(list(a.shape), a.dtype) for a in arguments]
            require(given == list(kernel.__annotations__.values()), f"it cannot take {given}")
            require(all(a.is_contiguous() for a in arguments), "an argument is not contiguous")
            require(all(1 <= a.dim() <= 5 for a in arguments), "arguments have ranks 1 to 5")
            self._vector_tile, self._cube_tile = [], []
            self._device = arguments[0].device
            tensors = [Tensor(self, argument, is_parameter=True) for argument in arguments]
            kernel(*tensors)
            require(tensors[-1].is_written, "its last output is never written")
            places = [t.data.data_ptr() for t in tensors]
            for tensor, place in zip(tensors, places):
                is_shared = place and places.count(place) > 1
                require(not (tensor.is_written and is_shared), "an output is also another argument")

        return launch

    def _define_unary(self, name: str, dtypes: Dtypes) -> None:
        setattr(self, name, lambda x: self._vector(getattr(torch, name)(x.data), dtypes, x))

    def _define_binary(self, name: str, dtypes: Dtypes) -> None:
        setattr(self, name, lambda a, b: self.binary(getattr(torch, name), dtypes, a, b))

    def _tile_for(self, shape: Sequence[int]) -> list[int]:
        tile = self._vector_tile
        require(len(tile) == len(shape), f"the tile {tile} does not suit the shape {list(shape)}")
        return tile

    def _require_whole_blocks(self, x: Tensor) -> None:
        row = self._tile_for(x.shape)[-1] * x.dtype.itemsize
        require(row % 32 == 0, f"a tile row must be a multiple of 32 bytes, not {row}")

    def _require_room(self, needed: int) -> None:
        require(needed <= self.chip.ub, f"the tile {self._vector_tile} needs {needed} bytes")

    def _vector(
        self, data: torch.Tensor, dtypes: Dtypes, *operands: Tensor, scratch: int = 0
    ) -> Tensor:
        """An operation that holds a tile of each operand and of its result."""
        require(operands[-1].dtype in dtypes, f"{operands[-1].dtype} is not documented")
        require(all(2 <= len(x.shape) <= 4 for x in operands), "operands have ranks 2 to 4")
        tile = self._tile_for(data.shape)
        held = [data.dtype, *(x.dtype for x in operands)]
        self._require_room(sum(tile_bytes(tile, dtype) for dtype in held) + scratch)
        return Tensor(self, data)

    def _broadcasting(
        self, data: torch.Tensor, dtypes: Dtypes, *operands: Operand, scratch: int = 0
    ) -> Tensor:
        tensors = [x for x in operands if isinstance(x, Tensor)]
        for x in tensors:  # one axis is the wheel's limit; the manual allows more
            require(
                len(x.shape) == data.dim() and sum(map(operator.ne, x.shape, data.shape)) <= 1,
                f"{x.shape} does not broadcast to {list(data.shape)} along one axis",
            )
        return self._vector(data, dtypes, *tensors, scratch=scratch)

    @staticmethod
    def _data_of(x: Operand) -> torch.Tensor:
        if isinstance(x, Tensor):
            return x.data
        return scalar(x if isinstance(x, Element) else Element(F32 if type(x) is float else I32, x))

    def binary(
        self, function: Function, dtypes: Dtypes, a: Tensor, b: Operand, scratch: int = 0
    ) -> Tensor:
        other = self._data_of(b)
        require(other.dtype == a.dtype, f"the operands are {a.dtype} and {other.dtype}")
        return self._broadcasting(function(a.data, other), dtypes, a, b, scratch=scratch)

    def arithmetic(
        self, function: Function, dtypes: Dtypes, a: Tensor, b: Tensor | float
    ) -> Tensor:
        """An operator's number takes the tensor's dtype, if it is of the same kind."""
        if isinstance(b, Tensor):
            return self.binary(function, dtypes, a, b)
        require(isinstance(b, float) == a.dtype.is_floating_point, f"{b} does not suit {a.dtype}")
        return self.binary(function, dtypes, a, Element(a.dtype, b))

    def set_vec_tile_shapes(self, *tile: int) -> None:
        require(min(tile) > 0 and len(tile) <= 4, "a tile has at most four positive lengths")
        self._vector_tile = list(tile)

    def set_cube_tile_shapes(self, m: list[int], k: list[int], n: list[int]) -> None:
        for l0, l1 in (m, k, n):
            require(0 < l0 <= l1 and l0 % 16 == 0 and l1 % l0 == 0, f"a cube tile of {[l0, l1]}")
        self._cube_tile = [m, k, n]

    def pow(self, a: Tensor, b: Operand) -> Tensor:
        *outer, last = self._tile_for(a.shape)
        scratch = math.prod(outer) * (2 * last + 3 * last // 8) * 4
        return self.binary(torch.pow, FLOATS, a, b, scratch)

    def where(self, condition: Tensor, a: Operand, b: Operand) -> Tensor:
        left, right = self._data_of(a), self._data_of(b)
        require(
            condition.dtype == BOOL and left.dtype == right.dtype in FLOATS,
            "where takes bools and two floats of one dtype",
        )
        data = torch.where(condition.data, left, right)
        return self._broadcasting(data, NUMBERS | {BOOL}, condition, a, b)

    def cast(self, x: Tensor, dtype: torch.dtype, mode: str | None = None) -> Tensor:
        more = CASTS_950 if self.chip.is_950 else {}
        allowed = CASTS.get(x.dtype, set()) | more.get(x.dtype, set())
        require(dtype in allowed, f"there is no cast from {x.dtype} to {dtype}")
        require(
            (mode == "trunc") == (x.dtype.is_floating_point and not dtype.is_floating_point),
            "CAST_TRUNC is for casts from floats to integers, which need it",
        )
        return self._vector(x.data.to(dtype), {x.dtype}, x)

    def _reduce(self, function: Function, dtypes: Dtypes, x: Tensor, *arguments: Any) -> Tensor:
        tile = self._tile_for(x.shape)
        self._require_whole_blocks(x)
        require(
            tile_bytes(tile, x.dtype) <= 65536 and tile[-2] <= 255,
            "the tile of a reduction has at most 64 KB and 255 rows",
        )
        return self._vector(function(x.data, *arguments).to(x.dtype), dtypes, x)

    def sum(self, x: Tensor, axis: int, keep: bool) -> Tensor:
        return self._reduce(torch.sum, {F32}, x, axis, keep)

    def amax(self, x: Tensor, axis: int, keep: bool) -> Tensor:
        return self._reduce(torch.amax, FLOATS, x, axis, keep)

    def amin(self, x: Tensor, axis: int, keep: bool) -> Tensor:
        return self._reduce(torch.amin, FLOATS, x, axis, keep)

    def topk(self, x: Tensor, count: int, axis: int, largest: bool) -> tuple[Tensor]:
        """Its second result, the indices, is left out, since the order of ties is not stated."""
        row = self._tile_for(x.shape)[-1]
        self._require_whole_blocks(x)
        require(axis in {-1, len(x.shape) - 1}, "topk sorts only the last axis")
        require(
            1 <= count <= min(row, x.shape[-1]) and row * 4 < 22 * 1024,
            f"a tile row of {row} does not suit the top {count}",
        )
        return (self._vector(x.data.topk(count, axis, largest).values, {F32}, x),)

    def cumsum(self, x: Tensor, axis: int) -> Tensor:
        return self._vector(x.data.cumsum(axis, dtype=x.dtype), NUMBERS, x)

    def reshape(self, x: Tensor, shape: list[int]) -> Tensor:
        return Tensor(self, x.data.reshape(shape))

    def clone(self, x: Tensor) -> Tensor:
        self._require_whole_blocks(x)
        return self._vector(x.data.clone(), {x.dtype}, x)

    @staticmethod
    def _window(x: Tensor, shape: list[int], offsets: list[int]) -> torch.Tensor:
        data = x.data[tuple(slice(start, start + n) for start, n in zip(offsets, shape))]
        require(
            list(data.shape) == shape and min(offsets) >= 0,
            f"{shape} at {offsets} lies outside {x.shape}",
        )
        return data

    def view(
        self, x: Tensor, shape: list[int], offsets: list[int], valid_shape: list[int] | None = None
    ) -> Tensor:
        """The result holds only the valid part, so it cannot be mixed with a whole tensor."""
        valid = valid_shape or shape
        require(all(map(operator.le, valid, shape)), f"{valid} is more than the view's {shape}")
        window = Tensor(self, self._window(x, valid, offsets))
        window.is_view, window.is_stored = True, x.is_parameter
        return window

    def loop(self, count: int) -> Iterator[int]:
        """Runs backward, to test that the iterations are independent, unless they carry a value."""
        self.loops += 1
        outer = self.order, self._vector_tile, self._cube_tile
        for order, indices in [("backward", reversed(range(count))), ("forward", range(count))]:
            self.order = order
            for index in indices:
                yield index
                self._vector_tile, self._cube_tile = outer[1:]
                if self.order != order:
                    break
            if self.order == order:
                break
        self.order = outer[0]

    def tensor(self, shape: list[int], dtype: torch.dtype) -> Tensor:
        filler = math.nan if dtype in FLOATS else 1
        workspace = Tensor(self, torch.full(shape, filler, dtype=dtype, device=self._device))
        workspace.is_workspace = True
        return workspace

    def assemble(self, x: Tensor, offsets: list[int], out: Tensor) -> None:
        require(
            (out.is_parameter or out.is_workspace) and not (x.is_parameter or x.is_view),
            "a result is assembled into a parameter or into workspace",
        )
        require(x.dtype == out.dtype, f"the operands are {x.dtype} and {out.dtype}")
        self._window(out, x.shape, offsets).copy_(x.data)
        out.is_written = True

    def scatter_update(self, table: Tensor, axis: int, rows: Tensor, x: Tensor) -> Tensor:
        require(axis == -2 and len(table.shape) == len(x.shape) == 2, "rows go into a table")
        require(table.dtype == x.dtype and x.dtype in NUMBERS, f"{x.dtype} is not documented")
        require(rows.dtype in {I32, I64} and rows.shape == [1, x.shape[0]], "an index for each row")
        require(table.is_parameter and rows.is_stored, "the table and the index are parameters")
        tile = self._tile_for(x.shape)
        require(x.shape[0] % tile[0] == 0 and tile[1] == x.shape[1], f"it takes no tile {tile}")
        if not rows.data.is_meta:
            require(0 <= rows.data.min() <= rows.data.max() < table.shape[0], "no such row")
            table.data[rows.data[0].long()] = x.data
        table.is_written = True
        return table

    def concat(self, parts: list[Tensor], axis: int) -> Tensor:
        require(
            2 <= len(parts) <= 128 and len({x.dtype for x in parts}) == 1,
            "concat takes 2 to 128 tensors of one dtype",
        )
        return self._vector(torch.cat([x.data for x in parts], axis), NUMBERS | {I8}, parts[0])

    def expand_clone(self, x: Tensor, shape: list[int]) -> Tensor:
        return self._broadcasting(x.data.expand(shape).clone(), PLAIN | {BOOL}, x)

    def index_select(self, x: Tensor, axis: int, index: Tensor) -> Tensor:
        require(index.dtype in {I32, I64} and len(index.shape) == 1, "an index is a list of ints")
        require(x.is_parameter and index.is_stored, "the wheel misreads computed operands")
        require(
            index.data.is_meta or 0 <= index.data.min() <= index.data.max() < x.shape[axis],
            "an index lies outside its table",
        )
        dtypes = NUMBERS | {I8} | (FP8 if self.chip.is_950 else set())
        return self._vector(x.data[(slice(None),) * axis + (index.data.long(),)], dtypes, x)

    def transpose(self, x: Tensor, i: int, j: int) -> Tensor:
        rank, size = len(x.shape), x.dtype.itemsize
        dtypes = PLAIN - {I8, U8} | (FP8 if self.chip.is_950 else set())
        require(x.dtype in dtypes, f"{x.dtype} is not documented")
        require(2 <= rank <= 5 and -rank <= min(i, j) and max(i, j) < rank, "no such axes")
        i, j = sorted([i % rank, j % rank])
        tile = self._tile_for(x.shape)
        is_idle = i == j or x.shape[i] == x.shape[j] == 1
        if is_idle:
            self._require_whole_blocks(x)
        else:
            require(rank <= 3 or (i, j) in SWAPS[rank], f"axes {i} and {j} at rank {rank}")
        moved = list(tile)
        moved[i], moved[j] = tile[j], tile[i]
        needed = tile_bytes(tile, x.dtype) + tile_bytes(moved, x.dtype)
        if j == rank - 1 and not is_idle:
            others = math.prod(tile) // (tile[i] * tile[j])
            needed += others * align(tile[i], 32 if size == 1 else 16) * align(tile[j] * size, 32)
        self._require_room(needed)
        self.swaps += 1
        return Tensor(self, x.data.transpose(i, j))

    def matmul(
        self,
        a: Tensor,
        b: Tensor,
        dtype: torch.dtype,
        a_trans: bool = False,
        b_trans: bool = False,
        extend_params: dict[str, Tensor] | None = None,
    ) -> Tensor:
        require(
            (a.dtype == b.dtype in FLOATS and dtype in {a.dtype, F32})
            or (a.dtype == b.dtype == I8 and dtype == I32),
            f"there is no matmul of {a.dtype} and {b.dtype} to {dtype}",
        )
        require(
            2 <= len(a.shape) == len(b.shape) <= 4 and max(a.shape[-1], b.shape[-1]) <= 65535,
            f"there is no matmul of {a.shape} and {b.shape}",
        )
        require(
            len(a.shape) == 2 or (self._vector_tile and not (a.is_view or b.is_view)),
            "a batched matmul needs a vector tile, and takes no view",
        )
        require(self._cube_tile, "no cube tile is set")
        (m0, m1), (k0, k1), (n0, n1) = self._cube_tile
        size = a.dtype.itemsize
        require(
            all(length * size % 32 == 0 for length in (m0, k0, n0)),
            f"the cube tile {self._cube_tile} must be in multiples of 32 bytes",
        )
        require(
            max(m0, n0) * k0 * size <= self.chip.l0ab
            and m0 * n0 * 4 <= self.chip.l0c
            and (m1 + n1) * k1 * size <= self.chip.l1,
            f"the cube tile {self._cube_tile} does not fit",
        )
        wide = torch.float64 if dtype == I32 else F32
        left, right = a.data.to(wide), b.data.to(wide)
        product = (left.mT if a_trans else left) @ (right.mT if b_trans else right)
        if extend_params:
            bias = extend_params["bias_tensor"]
            require(
                len(a.shape) == 2 and bias.shape == [1, product.shape[1]],
                f"a bias of {bias.shape} does not suit a product of {list(product.shape)}",
            )
            require(bias.dtype == F32 or bias.dtype == a.dtype == F16, f"a bias of {bias.dtype}")
            product += bias.data
        return Tensor(self, product.to(dtype))
