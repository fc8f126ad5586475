"""A row of a small matrix as one value, which the compiler keeps in vector registers.

Numba's own vectoriser gives up on a loop of twenty steps. Here the row length is part of a
kernel's signature, as the length of a tuple called `width`, so each size is compiled and cached by
itself. Nothing checks bounds: a pointer is good while its float32, C-ordered array is alive.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

Width = tuple[int, ...]
Pointer = Any


def width_of(size: int) -> Width:
    return (0,) * size


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        # LLVM takes a vector of any other length apart wherever it crosses a branch.
        self.padded = 1 << (count - 1).bit_length()
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.padded))


def _intrinsic(typer: Callable[..., Any]) -> Any:
    """Callers do not pass the typing context, which a type checker cannot know."""
    return intrinsic(typer)


@_intrinsic
def item(typing: Any, array: Any, index: Any) -> Any:
    """A pointer to array[index]."""
    if array.dtype != types.float32 or array.layout != "C":
        return None

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = context.make_array(array)(context, builder, values[0])
        step = builder.mul(values[1], builder.extract_value(parts.strides, 0))
        return cgutils.pointer_add(builder, parts.data, step)

    return types.CPointer(types.float32)(array, types.intp), emit


def _resized(builder: Any, row: Any, count: int) -> Any:
    """The first entries of a vector, or all of them and then zeros."""
    places = [min(place, row.type.count) for place in range(count)]
    return builder.shuffle_vector(row, row.type(None), ir.VectorType(ir.IntType(32), count)(places))


def _row_address(builder: Any, matrix: Any, row: Any, count: int) -> Any:
    address = builder.gep(matrix, [builder.mul(row, row.type(count))])
    return builder.bitcast(address, ir.VectorType(ir.FloatType(), count).as_pointer())


@_intrinsic
def load(typing: Any, matrix: Any, row: Any, width: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        row = builder.load(_row_address(builder, values[0], values[1], width.count), align=4)
        return _resized(builder, row, Lanes(width.count).padded)

    return Lanes(width.count)(matrix, types.intp, width), emit


@_intrinsic
def store(typing: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        row = _resized(builder, values[2], lanes.count)
        builder.store(row, _row_address(builder, values[0], values[1], lanes.count), align=4)

    return types.void(matrix, types.intp, lanes), emit


@_intrinsic
def spread(typing: Any, number: Any, width: Any) -> Any:
    """A row with the number in every place."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        count = Lanes(width.count).padded
        row = ir.VectorType(ir.FloatType(), count)(ir.Undefined)
        row = builder.insert_element(row, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(row, row, ir.VectorType(ir.IntType(32), count)(None))

    return Lanes(width.count)(types.float32, width), emit


@_intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        row = _resized(builder, _resized(builder, values[0], lanes.count), lanes.padded)
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), row.type])
        name = f"llvm.vector.reduce.fadd.v{lanes.padded}f32"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [ir.FloatType()(-0.0), row], fastmath=("reassoc",))

    return types.float32(lanes), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @_intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values, flags=("contract",))

        return left(left, right), emit

    overload(operation)(
        lambda left, right: (
            (lambda left, right: apply(left, right))
            if isinstance(left, Lanes) and left == right
            else None
        )
    )


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")


@register_jitable
def multiply(out: Pointer, left: Pointer, right: Pointer, transposed: bool, width: Width) -> None:
    """out = left right, or leftᵀ right. Four rows at a time share each row that is loaded."""
    size = len(width)
    down, across = (1, size) if transposed else (size, 1)
    for a in range(0, size, 4):
        b, c, d = min(a + 1, size - 1), min(a + 2, size - 1), min(a + 3, size - 1)
        first = second = third = fourth = spread(0, width)
        for k in range(size):
            row = load(right, k, width)
            first += spread(left[a * down + k * across], width) * row
            second += spread(left[b * down + k * across], width) * row
            third += spread(left[c * down + k * across], width) * row
            fourth += spread(left[d * down + k * across], width) * row
        store(out, a, first)
        store(out, b, second)
        store(out, c, third)
        store(out, d, fourth)


@register_jitable
def transpose(out: Pointer, matrix: Pointer, width: Width) -> None:
    size = len(width)
    for i in range(size):
        for j in range(size):
            out[i * size + j] = matrix[j * size + i]


@register_jitable
def fill(out: Pointer, number: float, width: Width) -> None:
    for i in range(len(width)):
        store(out, i, spread(number, width))


@register_jitable
def copy(out: Pointer, matrix: Pointer, width: Width) -> None:
    for i in range(len(width)):
        store(out, i, load(matrix, i, width))


@register_jitable
def add(out: Pointer, scale: float, matrix: Pointer, width: Width) -> None:
    """out += scale * matrix."""
    for i in range(len(width)):
        store(out, i, load(out, i, width) + spread(scale, width) * load(matrix, i, width))


@register_jitable
def inner(left: Pointer, right: Pointer, width: Width) -> float:
    """The sum of the products of like entries."""
    row = spread(0, width)
    for i in range(len(width)):
        row += load(left, i, width) * load(right, i, width)
    return total(row)
