"""Rows of float32 as single values inside kernels, so that they stay in vector registers.

numba leaves a short loop of known length as scalar code. With `Lanes`, ``a * b + c`` on whole rows
is a few instructions, at whatever vector width the processor has. Rows combine with rows and with
numbers through ``+ - * /``.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_CACHE_LINE = 64


def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line, so that no load straddles two."""
    block = np.zeros(rows * width + _CACHE_LINE, np.float32)
    skip = -block.ctypes.data % _CACHE_LINE // block.itemsize
    return block[skip : skip + rows * width].reshape(rows, width)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.width))


def loader(width: int) -> Callable[[np.ndarray, int], Any]:
    """Make ``load(array, index)``: row `index` of a matrix that is `width` wide, or the `width`
    values from `index` on of a flat array. Arrays are contiguous float32, and nothing is checked.
    """
    lanes = Lanes(width)

    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer = _address(context, builder, array, values, lanes)
            return builder.load(pointer, align=4, typ=context.get_value_type(lanes))

        return lanes(array, types.intp), generate

    return load


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """``store(array, index, row)``, the reverse of a load."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, lanes), align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, scalar = f"llvm.vector.reduce.fadd.v{lanes.width}f32", ir.FloatType()
        add = _declare(builder, name, scalar, scalar, values[0].type)
        return builder.call(add, [scalar(0), values[0]], fastmath=("reassoc",))

    return types.float32(lanes), generate


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        return builder.call(
            _declare(builder, f"llvm.sqrt.v{lanes.width}f32", vector, vector), values
        )

    return lanes(lanes), generate


@intrinsic
def positive_part(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = values[0].type(None)
        return builder.select(builder.fcmp_ordered(">", values[0], zeros), values[0], zeros)

    return lanes(lanes), generate


def _declare(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    return cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, arguments), name)


def _address(context: Any, builder: Any, array: Any, values: Any, lanes: Lanes) -> Any:
    if array.dtype != types.float32 or array.layout != "C":
        raise TypeError(f"lanes need a contiguous float32 array, not {array}")
    data, index = context.make_array(array)(context, builder, values[0]).data, values[1]
    offset = builder.mul(index, index.type(lanes.width)) if array.ndim == 2 else index
    return builder.bitcast(builder.gep(data, [offset]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A row as it is, or a number in every lane."""
    if isinstance(kind, Lanes):
        return value
    number, lane = context.cast(builder, value, kind, types.float32), ir.IntType(32)
    first = builder.insert_element(context.get_value_type(lanes)(None), number, lane(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane, lanes.width)(None))


def _define_operator(instruction: str, *spellings: Callable[[Any, Any], Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            rows = [_spread(context, builder, value, kind, lanes) for value, kind in pairs]
            return getattr(builder, instruction)(*rows, flags=["contract"])

        return lanes(left, right), generate

    # numba compares the two signatures, annotations included.
    def implementation(left: Any, right: Any) -> Any:
        return apply(left, right)

    def choose(left: Any, right: Any) -> Any:
        return implementation if isinstance(left, Lanes) or isinstance(right, Lanes) else None

    for spelling in spellings:
        overload(spelling)(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
