"""Move vectors to and from memory, and values between their lanes."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from pcc_bench.jit import inline, intrinsic
from pcc_bench.jit.vectors import (
    HAS_AVX2,
    HAS_AVX512,
    LANES,
    Vector,
    VectorType,
    as_flags,
    as_vector,
    call_llvm,
    count_ones,
    suffix,
)

_PERMUTE = "llvm.x86.avx512.permvar.si.512" if HAS_AVX512 else "llvm.x86.avx2.permd"
_LANE_NUMBERS = np.arange(LANES, dtype=np.uint32)
_LANES_BEFORE = (1 << _LANE_NUMBERS) - 1
# Without AVX-512, tables count the lanes of each mask before each lane, and list them.
_ONES_BEFORE = np.bitwise_count(np.arange(256)[:, None] & _LANES_BEFORE).astype(np.uint32).ravel()
_LANES_OF_MASK = np.array(
    [sorted(range(8), key=lambda lane: not mask >> lane & 1) for mask in range(256)], np.uint32
).ravel()


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(first, context.get_value_type(VectorType(kind.dtype)).as_pointer())


@intrinsic
def filled(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_vector(context, builder, arguments[0], number, signature.return_type)

    return VectorType(number)(number), generate


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=1)

    return VectorType(array.dtype)(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)

    return types.void(array, types.int64, VectorType(array.dtype)), generate


@intrinsic
def gather(_: Any, array: Any, places: Any, mask: Any) -> Any:
    """`array[places]` in the lanes of `mask`, and 0 in the others. Places are under 2³¹."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = context.get_value_type(signature.return_type)
        data = context.make_array(array)(context, builder, arguments[0]).data
        addresses = builder.gep(data, [cgutils.int32_t(0)])  # llvmlite refuses a vector here
        addresses.indices, addresses.type = [arguments[1]], ir.VectorType(data.type, LANES)
        name = f"llvm.masked.gather.{suffix(signature.return_type)}.v{LANES}p0"
        # The alignment is an argument before LLVM 22, and from then on an attribute that means 1
        # when it is absent.
        alignment = [cgutils.int32_t(1)] if binding.llvm_version_info < (22,) else []
        flags = as_flags(builder, arguments[2])
        return call_llvm(builder, name, result, addresses, *alignment, flags, result(None))

    return VectorType(array.dtype)(array, places, types.int64), generate


@intrinsic
def look_up_masks(_: Any, table: Any, keys: Any, at: Any, low_bits: Any) -> Any:
    """The sum over the lanes of `table[keys[at + lane] & low_bits] << lane`, without vectors."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def element(kind: Any, array: Any, index: Any) -> Any:
            data = context.make_array(kind)(context, builder, array).data
            return builder.zext(builder.load(builder.gep(data, [index])), index.type)

        whole = arguments[2].type
        masks = whole(0)
        for lane in reversed(range(LANES)):
            key = element(keys, arguments[1], builder.add(arguments[2], whole(lane)))
            found = element(table, arguments[0], builder.and_(key, arguments[3]))
            masks = builder.add(builder.add(masks, masks), found)
        return masks

    return types.int64(table, keys, types.int64, types.int64), generate


@intrinsic
def pick(_: Any, vector: Any, lanes: Any) -> Any:
    """`vector[lanes % LANES]`, for 32-bit lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, wanted = arguments
        wanted, result = builder.and_(wanted, wanted.type([LANES - 1] * LANES)), source
        for lane in map(cgutils.int32_t, range(LANES)):
            value = builder.extract_element(source, builder.extract_element(wanted, lane))
            result = builder.insert_element(result, value, lane)
        return result

    def generate_avx(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source, wanted = arguments
        as_integers = builder.bitcast(source, wanted.type)
        picked = call_llvm(builder, _PERMUTE, wanted.type, as_integers, wanted)
        return builder.bitcast(picked, source.type)

    return vector(vector, lanes), generate_avx if HAS_AVX2 else generate


@intrinsic
def _compress(_: Any, vector: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, flags = arguments[0], as_flags(builder, arguments[1])
        name = f"llvm.x86.avx512.mask.compress.{suffix(vector)}"
        return call_llvm(builder, name, values.type, values, values, flags)

    return vector(vector, types.int64), generate


@inline
def _compress_by_table(vector: Vector, mask: int) -> Vector:
    return pick(vector, load(_LANES_OF_MASK, LANES * mask))


# The 32-bit lanes of a mask, moved to the front in their order.
compress = _compress if HAS_AVX512 else _compress_by_table


@intrinsic
def as_floats(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sitofp(arguments[0], context.get_value_type(signature.return_type))

    return VectorType(types.float64)(vector), generate


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits, as lanes of another type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return VectorType(dtype.instance_type)(vector, dtype), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of float64 lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.{suffix(vector)}", ir.DoubleType()(0)
        result = call_llvm(builder, name, zero.type, zero, arguments[0])
        result.fastmath.add("reassoc")
        return result

    return types.float64(vector), generate


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """The maximum of floating-point lanes, none of which may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.{suffix(vector)}"
        result = call_llvm(builder, name, arguments[0].type.element, arguments[0])
        result.fastmath.add("nnan")
        return result

    return vector.dtype(vector), generate


@inline
def lane_numbers() -> Vector:
    return load(_LANE_NUMBERS, 0)


@inline
def ones_before(mask: int) -> Vector:
    """For each lane, how many of the lanes before it are in `mask`."""
    if HAS_AVX512:
        return count_ones(load(_LANES_BEFORE, 0) & mask)
    return load(_ONES_BEFORE, LANES * mask)
