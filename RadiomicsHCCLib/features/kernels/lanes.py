"""`Lanes`: sixteen numbers that a kernel treats as one, which the processor's vector instructions work on together.

In a batch of windows, each lane is one window, and arrays hold the sixteen windows' values of a voxel side by side.
In a region, the lanes are consecutive voxels or cells, and sums are *pooled* over them. Otherwise the code is the same.

Lanes hold booleans, int32 or float64, and mix with plain numbers in the usual operators. They exist only in kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from RadiomicsHCCLib.features.kernels.compilation import inner

LANES = 16
Lanes: TypeAlias = Any
_ELEMENTS = {types.boolean: ir.IntType(1), types.int32: ir.IntType(32), types.float64: ir.DoubleType()}
_INDICES = np.arange(LANES, dtype=np.int32)


class _Type(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.vector = dtype, ir.VectorType(_ELEMENTS[dtype], LANES)
        super().__init__(f"Lanes({dtype})")


register_model(_Type)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _common(*kinds: Any) -> _Type:
    """The type of lanes that holds the values of all these numbers, lanes or arrays."""
    dtypes = [getattr(kind, "dtype", kind) for kind in kinds]
    if any(isinstance(each, types.Float) for each in dtypes):
        return _Type(types.float64)
    return _Type(types.int32 if any(isinstance(each, types.Integer) for each in dtypes) else types.boolean)


def _cast(context: Any, builder: Any, value: Any, source: Any, kind: _Type) -> Any:
    if not isinstance(source, _Type):
        one = builder.insert_element(
            kind.vector(ir.Undefined), context.cast(builder, value, source, kind.dtype), ir.IntType(32)(0)
        )
        return builder.shuffle_vector(one, one, _Type(types.int32).vector(None))
    if source.dtype == types.boolean:
        value = builder.zext(value, _Type(types.int32).vector) if source != kind else value
    if (source.dtype == types.float64) == (kind.dtype == types.float64):
        return value
    return (builder.sitofp if kind.dtype == types.float64 else builder.fptosi)(value, kind.vector)


def _operator(function: Any, arity: int, build: Callable[..., Any], result: Any = None) -> None:
    """Teach numba `function` for lanes. `build` gets the builder, whether they are floats, and the arguments."""

    def typer(*kinds: Any) -> _Type | None:
        return (_Type(result) if result else _common(*kinds)) if any(isinstance(k, _Type) for k in kinds) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args, signature.return_type)
        cast = (_cast(context, builder, *each, kind) for each in zip(values, signature.args, strict=True))
        return build(builder, kind.dtype == types.float64, *cast)

    type_callable(function)(lambda context: (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b)))
    for kinds in [(_Type,)] if arity == 1 else [(_Type, _Type), (_Type, types.Any), (types.Any, _Type)]:
        lower_builtin(function, *kinds)(lower)


def _instruction(whole: str, real: str) -> Callable[..., Any]:
    return lambda builder, is_real, a, b: getattr(builder, real if is_real else whole)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, is_real, a, b: (builder.fcmp_ordered if is_real else builder.icmp_signed)(sign, a, b)


def _choice(sign: str) -> Callable[..., Any]:
    return lambda builder, is_real, a, b: builder.select(_comparison(sign)(builder, is_real, a, b), a, b)


def _function(name: str) -> Callable[..., Any]:
    vector = _Type(types.float64).vector
    declared = ir.FunctionType(vector, [vector]), f"llvm.{name}.v{LANES}f64"
    return lambda builder, _, a: builder.call(cgutils.get_or_insert_function(builder.module, *declared), [a])


for _name in ("add", "sub", "mul"):
    _operator(getattr(operator, _name), 2, _instruction(_name, f"f{_name}"))
    _operator(getattr(operator, f"i{_name}"), 2, _instruction(_name, f"f{_name}"))
for _name, _instruction_name in {"and_": "and_", "rshift": "ashr", "lshift": "shl"}.items():
    _operator(getattr(operator, _name), 2, _instruction(_instruction_name, ""))
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _operator(getattr(operator, _name), 2, _comparison(_sign), types.boolean)
for _name in ("sqrt", "log2", "exp", "floor"):
    _operator(getattr(math, _name), 1, _function(_name), types.float64)
_operator(operator.truediv, 2, _instruction("", "fdiv"), types.float64)
_operator(min, 2, _choice("<"))
_operator(max, 2, _choice(">"))


def _intrinsic(function: Callable[..., Any]) -> Any:
    """Declare a function by its types and its machine code. Its callers pass no `context`, so mypy gets `Any`."""
    return intrinsic(function)


@_intrinsic
def lanes(context: Any, number: Any) -> Any:
    """Put a number into every lane."""
    kind = _common(number)
    return kind(number), lambda context, builder, _, values: _cast(context, builder, values[0], number, kind)


def _converter(dtype: Any) -> Any:
    def convert(context: Any, source: Any) -> Any:
        kind = _Type(dtype)
        return kind(source), lambda context, builder, _, values: _cast(context, builder, values[0], source, kind)

    return _intrinsic(convert)


real, whole = _converter(types.float64), _converter(types.int32)


@_intrinsic
def rounded_to_float32(context: Any, source: Any) -> Any:
    narrow = ir.VectorType(ir.FloatType(), LANES)
    return source(source), lambda _, builder, __, values: builder.fpext(builder.fptrunc(*values, narrow), source.vector)


@_intrinsic
def where(context: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    kind = _common(then, otherwise)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = (_cast(context, builder, values[at], signature.args[at], kind) for at in (1, 2))
        return builder.select(values[0], *choices)

    return kind(condition, then, otherwise), lower


@_intrinsic
def any_lane(context: Any, condition: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.is_true(builder, builder.bitcast(values[0], ir.IntType(LANES)))

    return types.boolean(condition), lower


@_intrinsic
def in_lane(context: Any, source: Any, lane: Any) -> Any:
    return source.dtype(source, types.intp), lambda context, builder, _, values: builder.extract_element(*values)


@_intrinsic
def only(context: Any, lane: Any, number: Any, others: Any) -> Any:
    """Put a number into one lane, and keep the others."""
    signature = others(types.intp, others.dtype, others)
    return signature, lambda context, builder, _, values: builder.insert_element(*values[::-1])


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    for index in (values[1], builder.add(values[1], values[1].type(LANES - 1))) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, index, array.nitems)
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(builder.gep(array.data, [values[1]]), vector.as_pointer())


@_intrinsic
def load(context: Any, array: Any, start: Any) -> Any:
    """Read the lanes from `start` on, in an array of int16, int32 or float64."""
    kind = _common(array)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_address(context, builder, signature, values), align=1)
        return builder.sext(vector, kind.vector) if array.dtype == types.int16 else vector

    return kind(array, types.intp), lower


@_intrinsic
def store(context: Any, array: Any, start: Any, source: Any) -> Any:
    """Write lanes, or one number as all of them, from `start` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _cast(context, builder, values[2], source, _common(array))
        if array.dtype == types.int16:
            vector = builder.trunc(vector, ir.VectorType(ir.IntType(16), LANES))
        builder.store(vector, _address(context, builder, signature, values), align=1)

    return types.void(array, types.intp, source), lower


@inner
def lane_numbers() -> Lanes:
    return load(_INDICES, 0)


@inner
def absolute(values: Lanes) -> Lanes:
    return max(values, 0 - values)


@inner
def sum_of(values: Lanes, pooled: bool) -> Lanes:
    """Finish a sum that was taken lane by lane. If it is pooled, every lane gets the total."""
    if not pooled:
        return values
    total = 0.0
    for lane in range(LANES):
        total += in_lane(values, lane)
    return lanes(total)


@inner
def max_of(values: Lanes, pooled: bool) -> Lanes:
    """Finish a maximum as `sum_of` finishes a sum."""
    for lane in range(LANES * pooled):
        values = max(values, in_lane(values, lane))
    return values


@inner
def take(array: np.ndarray, indices: Lanes) -> Lanes:
    """Look up each lane's index in an array of float64."""
    found = lanes(0.0)
    for lane in range(LANES):
        found = only(lane, array[np.uint32(in_lane(indices, lane))], found)
    return found
