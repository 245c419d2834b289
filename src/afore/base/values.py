"""Frozen dataclasses that cost almost nothing to define.

`@dataclass(frozen=True)` writes and compiles six methods for each class, which came to a third of
a whole search. These classes share one set of methods. They are still dataclasses: `fields`,
`replace` and type checkers treat them as such.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform, overload

Value = TypeVar("Value")


@overload
def frozen(cls: type[Value], /) -> type[Value]: ...
@overload
def frozen(*, kw_only: bool) -> Callable[[type[Value]], type[Value]]: ...


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Value] | None = None, /, *, kw_only: bool = False) -> Any:
    """Use as `@frozen` or `@frozen(kw_only=True)`."""

    def define(cls: type[Value]) -> type[Value]:
        # Without a docstring, `dataclass` would work one out from a signature, slowly.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)
        methods = {
            "__init__": _initialiser(cls),
            "__repr__": _describe,
            "__eq__": _equals,
            "__hash__": _hash,
            "__setattr__": _refuse,
            "__delattr__": _refuse,
        }
        for name, method in methods.items():
            if name not in vars(cls):
                setattr(cls, name, method)
        return cls

    return define(cls) if cls else define


def _initialiser(cls: type) -> Callable[..., None]:
    name, declared, validate = cls.__name__, fields(cls), getattr(cls, "__post_init__", None)
    positions = [f.name for f in declared if not f.kw_only]
    names = {f.name for f in declared}
    defaults = {f.name: f.default for f in declared if f.default is not MISSING}
    factories = {f.name: f.default_factory for f in declared if f.default_factory is not MISSING}

    def initialise(self: object, /, *ordered: object, **named: object) -> None:
        given = dict(zip(positions, ordered, strict=False), **named)
        if len(given) != len(ordered) + len(named):
            raise TypeError(f"{name}() got too many values, or two for one field")
        made = {key: make() for key, make in factories.items() if key not in given}
        vars(self).update(defaults, **made, **given)
        if wrong := vars(self).keys() ^ names:
            raise TypeError(f"{name}() lacks or does not take: {', '.join(sorted(wrong))}")
        if validate:
            validate(self)

    return initialise


def _compared(value: Any) -> tuple[object, ...]:  # noqa: ANN401
    return tuple(getattr(value, f.name) for f in value.__dataclass_fields__.values() if f.compare)


def _equals(self: object, other: object) -> object:
    return _compared(self) == _compared(other) if type(other) is type(self) else NotImplemented


def _hash(self: object) -> int:
    return hash(_compared(self))


def _describe(self: Any) -> str:  # noqa: ANN401
    shown = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if f.repr)
    return f"{type(self).__name__}({', '.join(shown)})"


def _refuse(self: object, name: str, *_: object) -> None:
    raise FrozenInstanceError(f"cannot change {type(self).__name__}.{name}")
