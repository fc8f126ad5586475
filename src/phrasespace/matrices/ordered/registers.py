"""What the functions of `strips.py` are in compiled code. Nothing checks bounds."""

from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from phrasespace.matrices.ordered import strips
from phrasespace.matrices.training.lanes import Lanes

_LINE = 64


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, first: Any) -> Any:
    parts = context.make_array(kind)(context, builder, array)
    start = builder.mul(row, builder.extract_value(parts.shape, 1))
    return builder.gep(parts.data, [builder.add(start, first)])


@intrinsic
def _filled(typing: Any, number: Any, strip: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = context.get_value_type(signature.return_type)(ir.Undefined)
        row = builder.insert_element(row, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(row, row, ir.VectorType(ir.IntType(32), row.type.count)(None))

    return Lanes(1 << len(strip))(types.float32, strip), emit


@intrinsic
def _read(typing: Any, table: Any, row: Any, first: Any, later: Any, strip: Any) -> Any:
    width, number = 1 << len(strip), ir.IntType(32)
    if table.layout != "C" or table.dtype not in (types.int8, types.float32):
        return None

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        here, ahead = (
            _address(context, builder, table, values[0], values[n], values[2]) for n in (1, 3)
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for line in range(0, width * table.dtype.bitwidth // 8, _LINE):
            address = cgutils.pointer_add(builder, ahead, line, cgutils.voidptr_t)
            builder.call(prefetch, [address, number(0), number(3), number(1)])
        stored = ir.VectorType(context.get_value_type(table.dtype), width)
        found = builder.load(builder.bitcast(here, stored.as_pointer()), align=1)
        if table.dtype == types.float32:
            return found
        return builder.sitofp(found, ir.VectorType(ir.FloatType(), width))

    return Lanes(width)(table, types.intp, types.intp, types.intp, strip), emit


@intrinsic
def _write(typing: Any, table: Any, row: Any, first: Any, lanes: Any) -> Any:
    if table.layout != "C" or table.dtype != types.float32:
        return None

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, table, *values[:3])
        builder.store(values[3], builder.bitcast(address, values[3].type.as_pointer()), align=4)

    return types.void(table, types.intp, types.intp, lanes), emit


def _giving(body: Any) -> Any:
    return lambda *_: body


def teach() -> None:
    filled, read, write = cast(list[Any], [_filled, _read, _write])
    compiled: dict[Any, Any] = {
        strips.filled: lambda number, strip: filled(number, strip),
        strips.read: lambda table, row, first, later, strip: read(table, row, first, later, strip),
        strips.write: lambda table, row, first, values: write(table, row, first, values),
    }
    for function, body in compiled.items():
        overload(function, strict=False)(_giving(body))
