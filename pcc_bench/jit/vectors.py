"""Short vectors for kernels. LLVM maps them to whatever instructions the processor has.

Arithmetic works lane by lane, and a number stands for itself in every lane. A comparison gives a
mask: an integer whose bit j is about lane j. Loads and stores check no bounds and touch all
lanes, so every array that they use is LANES longer than its contents.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from pcc_bench.jit import inline, intrinsic
from pcc_bench.jit.cache import FEATURES

HAS_AVX2 = "+avx2" in FEATURES
HAS_AVX512 = "+avx512f" in FEATURES
LANES = 16 if HAS_AVX512 else 8

Vector: TypeAlias = Any

# The LLVM instruction for floating-point, signed and unsigned lanes.
_ARITHMETIC = {
    (operator.add, operator.iadd): ("fadd", "add", "add"),
    (operator.sub, operator.isub): ("fsub", "sub", "sub"),
    (operator.mul, operator.imul): ("fmul", "mul", "mul"),
    (operator.truediv,): ("fdiv", None, None),
    (operator.and_,): (None, "and_", "and_"),
    (operator.or_,): (None, "or_", "or_"),
    (operator.lshift,): (None, "shl", "shl"),
    (operator.rshift,): (None, "ashr", "lshr"),
}
_COMPARISONS = {
    operator.lt: "<", operator.gt: ">", operator.ge: ">=", operator.eq: "==", operator.ne: "!=",
}  # fmt: skip


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: VectorType) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, LANES))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


def suffix(kind: VectorType) -> str:
    """How the names of LLVM's own functions refer to this type."""
    return f"v{LANES}{'f' if isinstance(kind.dtype, types.Float) else 'i'}{kind.dtype.bitwidth}"


def as_vector(context: Any, builder: Any, value: Any, kind: Any, wanted: VectorType) -> Any:
    """A number goes into every lane."""
    if kind == wanted:
        return value
    lane = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(context.get_value_type(wanted)(None), lane, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def as_flags(builder: Any, mask: Any) -> Any:
    return builder.bitcast(
        builder.trunc(mask, ir.IntType(LANES)), ir.VectorType(ir.IntType(1), LANES)
    )


def _vector_among(*kinds: Any) -> Any:
    """The one vector type among these, if the rest are numbers."""
    vectors = {kind for kind in kinds if not isinstance(kind, types.Number)}
    return vectors.pop() if [type(kind) for kind in vectors] == [VectorType] else None


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[list[Any], int]:
    """The values as vectors, and whether they are floating-point (0), signed (1) or unsigned."""
    wanted = _vector_among(*kinds)
    vectors = [
        as_vector(context, builder, *pair, wanted) for pair in zip(values, kinds, strict=True)
    ]
    return vectors, 0 if isinstance(wanted.dtype, types.Float) else 2 - wanted.dtype.signed


def _define(operation: Any, generate: Any, result: Any = None) -> None:
    def typer(a: Any, b: Any) -> Any:
        vector = _vector_among(a, b)
        return vector and (result or vector)

    type_callable(operation)(lambda context: typer)
    for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(operation, *kinds)(generate)


def _arithmetic(instructions: tuple[str | None, ...]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors, sort = _operands(context, builder, signature.args, arguments)
        options = {"flags": ["contract"]} if sort == 0 else {}  # allows fused multiply-add
        return getattr(builder, str(instructions[sort]))(*vectors, **options)

    return generate


def _comparison(symbol: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors, sort = _operands(context, builder, signature.args, arguments)
        compare = (builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)[sort]
        mask = builder.bitcast(compare(symbol, *vectors), ir.IntType(LANES))
        return builder.zext(mask, ir.IntType(64))

    return generate


for _operations, _instructions in _ARITHMETIC.items():
    for _operation in _operations:
        _define(_operation, _arithmetic(_instructions))
for _operation, _symbol in _COMPARISONS.items():
    _define(_operation, _comparison(_symbol), types.int64)


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors, _ = _operands(context, builder, signature.args[1:], arguments[1:])
        return builder.select(as_flags(builder, arguments[0]), *vectors)

    return _vector_among(chosen, otherwise)(types.int64, chosen, otherwise), generate


@intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    """Of an integer, or of each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = suffix(bits) if isinstance(bits, VectorType) else "i64"
        return call_llvm(builder, f"llvm.ctpop.{width}", arguments[0].type, arguments[0])

    kind = bits if isinstance(bits, VectorType) else types.int64
    return kind(kind), generate


@intrinsic
def lowest_one(_: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set; there must be one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@inline
def first_lanes(count: int) -> int:
    """The mask of the first `count` lanes, or of all."""
    return (1 << min(count, LANES)) - 1
