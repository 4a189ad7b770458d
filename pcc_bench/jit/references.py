"""Pass a NamedTuple between compiled functions as one pointer.

numba passes a tuple as all its members, and an array as seven values. With the dozens of arrays
in a workspace, that costs time in every call, and more still in compilation.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from pcc_bench.jit import intrinsic

T = TypeVar("T")


class ReferenceType(types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"reference({target})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.target.instance_class.__name__, ()


@register_model(ReferenceType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: ReferenceType) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_data_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = ReferenceType

    def generic_resolve(self, reference: ReferenceType, name: str) -> Any:
        if name not in reference.target.fields:
            return None
        kind = reference.target[reference.target.fields.index(name)]
        return ReferenceType(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@lower_getattr_generic(ReferenceType)  # type: ignore[untyped-decorator]
def _read_field(
    context: Any, builder: Any, reference: ReferenceType, pointer: Any, name: str
) -> Any:
    index = reference.target.fields.index(name)
    kind, address = reference.target[index], cgutils.gep_inbounds(builder, pointer, 0, index)
    if isinstance(kind, types.BaseNamedTuple):
        return address
    data = builder.load(address)
    data.set_metadata("invariant.load", builder.module.add_metadata([]))  # tuples never change
    value = context.data_model_manager[kind].from_data(builder, data)
    return imputils.impl_ret_borrowed(context, builder, kind, value)


@intrinsic
def _by_reference(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.data_model_manager[value].as_data(builder, arguments[0])
        pointer = cgutils.alloca_once_value(builder, data)
        # An empty instruction that may read memory keeps the store above ahead of every load.
        barrier = ir.FunctionType(pointer.type, [pointer.type])
        return builder.asm(barrier, "", "=r,0,~{memory}", [pointer], side_effect=True)

    return ReferenceType(value)(value), generate


# For a kernel's arguments. The result reads like the tuple, and is valid until the kernel returns.
by_reference = cast(Callable[[T], T], _by_reference)
