"""Frozen dataclasses that cost almost nothing to define.

`@dataclass(frozen=True)` compiles six methods for each class, and `dataclasses` imports `inspect`.
Together that was half of a search's start-up. These classes share one set of methods, and become
dataclasses only when something asks: `dataclasses`, `inspect`, msgspec and type checkers treat
them as such.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, dataclass_transform, overload

__all__ = ["all_fields", "field", "frozen", "replace", "shown_fields"]

Value = TypeVar("Value")

_REQUIRED: Any = object()


class _Field(NamedTuple):
    default: Any = _REQUIRED
    default_factory: Any = _REQUIRED
    repr: bool = True
    compare: bool = True
    kw_only: bool = False


if TYPE_CHECKING:
    from dataclasses import field, replace
else:
    field = _Field

    def replace(value: Value, /, **changes: object) -> Value:
        """As `dataclasses.replace`."""
        names = getattr(value, "__declared__", None) or value.__dataclass_fields__
        return type(value)(**{name: getattr(value, name) for name in names} | changes)


@overload
def frozen(cls: type[Value], /) -> type[Value]: ...
@overload
def frozen(*, kw_only: bool) -> Callable[[type[Value]], type[Value]]: ...


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[Value] | None = None, /, *, kw_only: bool = False) -> Any:
    """Use as `@frozen` or `@frozen(kw_only=True)`."""

    def define(cls: type[Value]) -> type[Value]:
        declared = getattr(cls, "__declared__", {}) | {
            name: _field_of(cls, name, kw_only=kw_only) for name in cls.__annotations__
        }
        members = {
            "__declared__": declared,
            "__dataclass_fields__": _FieldsOnRequest(),
            "__signature__": _SignatureOnRequest(),
            "__match_args__": tuple(name for name, its in declared.items() if not its.kw_only),
            "__init__": _initialiser(cls, declared),
            "__repr__": _describe,
            "__eq__": _equals,
            "__hash__": _hash,
            "__setattr__": _refuse,
            "__delattr__": _refuse,
        }
        for name, member in members.items():
            if name not in vars(cls):
                setattr(cls, name, member)
        return cls

    return define(cls) if cls else define


def all_fields(value: object) -> dict[str, object]:
    """Every field of a `frozen` value, which is what has to be stored of it."""
    return {name: getattr(value, name) for name in type(value).__declared__}  # type: ignore[attr-defined]


def shown_fields(value: object) -> dict[str, object] | None:
    """A dataclass's fields, less those left out of its `repr`. None for any other value."""
    kind = type(value)
    declared = getattr(kind, "__declared__", None) or getattr(kind, "__dataclass_fields__", None)
    if declared is None:
        return None
    return {name: getattr(value, name) for name, its in declared.items() if its.repr}


def _field_of(cls: type, name: str, *, kw_only: bool) -> _Field:
    given = getattr(cls, name, _REQUIRED)
    if type(given).__module__ == "dataclasses":
        import dataclasses  # noqa: PLC0415 - it is loaded, as this is one of its fields

        options = {key: getattr(given, key) for key in _Field._fields}
        given = _Field(**{k: v for k, v in options.items() if v is not dataclasses.MISSING})
    if not isinstance(given, _Field):
        return _Field(given, kw_only=kw_only)
    if given.default is _REQUIRED:
        delattr(cls, name)
    else:
        setattr(cls, name, given.default)
    return given._replace(kw_only=kw_only or given.kw_only)


class _FieldsOnRequest:
    """What makes a class a dataclass to the standard library."""

    def __get__(self, _instance: object, cls: Any) -> object:  # noqa: ANN401
        made = _as_dataclass(cls)
        cls.__dataclass_params__ = made.__dataclass_params__
        cls.__dataclass_fields__ = made.__dataclass_fields__
        return made.__dataclass_fields__


class _SignatureOnRequest:
    """What `inspect.signature` and `help` show in place of the shared `__init__`."""

    def __get__(self, instance: object, cls: Any) -> object:  # noqa: ANN401
        import inspect  # noqa: PLC0415 - whoever asks has loaded it

        if instance is not None:  # A callable value has the signature of its `__call__`.
            raise AttributeError("__signature__")
        return inspect.signature(_as_dataclass(cls))


def _as_dataclass(cls: Any) -> Any:  # noqa: ANN401
    """A real dataclass with the same fields."""
    import dataclasses  # noqa: PLC0415 - the whole point is to do this late

    types = {k: v for base in cls.__mro__[-2::-1] for k, v in base.__annotations__.items()}
    fields = [
        (name, types[name], dataclasses.field(**_given(its)))
        for name, its in cls.__declared__.items()
    ]
    return dataclasses.make_dataclass(cls.__name__, fields, frozen=True)


def _given(its: _Field) -> dict[str, Any]:
    return {key: value for key, value in its._asdict().items() if value is not _REQUIRED}


def _initialiser(cls: type, declared: dict[str, _Field]) -> Callable[..., None]:
    name, validate = cls.__name__, getattr(cls, "__post_init__", None)
    positions = [key for key, its in declared.items() if not its.kw_only]
    defaults = {key: its.default for key, its in declared.items() if its.default is not _REQUIRED}
    factories = {
        k: f.default_factory for k, f in declared.items() if f.default_factory is not _REQUIRED
    }

    def initialise(self: object, /, *ordered: object, **named: object) -> None:
        count, own = len(ordered) + len(named), self.__dict__
        if ordered:
            named.update(zip(positions, ordered))  # noqa: B905 - a keyword doubles its time
        if len(named) != count:
            raise TypeError(f"{name}() got too many values, or two for one field")
        own |= defaults
        for key in factories.keys() - named if factories else ():
            own[key] = factories[key]()
        own |= named
        if own.keys() != declared.keys():
            wrong = ", ".join(sorted(own.keys() ^ declared.keys()))
            raise TypeError(f"{name}() lacks or does not take: {wrong}")
        if validate:
            validate(self)

    return initialise


def _compared(value: Any) -> tuple[object, ...]:  # noqa: ANN401
    return tuple([getattr(value, name) for name, its in value.__declared__.items() if its.compare])


def _equals(self: object, other: object) -> object:
    if type(other) is not type(self):
        return NotImplemented
    return self is other or _compared(self) == _compared(other)


def _hash(self: object) -> int:
    return hash(_compared(self))


def _describe(self: object) -> str:
    shown = (f"{name}={value!r}" for name, value in (shown_fields(self) or {}).items())
    return f"{type(self).__name__}({', '.join(shown)})"


def _refuse(self: object, name: str, *_: object) -> None:
    raise AttributeError(f"cannot change {type(self).__name__}.{name}")
