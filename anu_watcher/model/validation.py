"""Outside data becomes the model's dataclasses here, through pydantic.

pydantic takes as long to load as a quick command takes to run, so it is imported only when something is validated.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

from anu_watcher.model.errors import Fault, FieldError, InputError

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, TypeAdapter
    from pydantic_core import CoreSchema, ErrorDetails

T = TypeVar("T")
LENIENT = {"coerce_numbers_to_str": True}  # an id or a SHA that was written as a number
_PLAIN_WORDS = {
    "missing": "is required",
    "tuple_type": "should be a list",
    "dataclass_type": "should be an object with keys",
    "dict_type": "should be an object with keys",
}


class Check:
    """Annotates a field with a function of its value and name, which returns its one spelling or raises FieldError."""

    def __init__(self, function: Callable[[Any, str], Any]) -> None:
        self.function = function

    def settle(self, value: Any, field: str) -> Any:
        if value is None:
            return None
        return self.function(value, field)

    def __get_pydantic_core_schema__(self, source: Any, handler: "GetCoreSchemaHandler") -> "CoreSchema":
        """Has pydantic try each field by itself, so that one field's fault hides no other's."""
        from pydantic_core import core_schema

        def confirm(value: object) -> object:
            self.settle(value, "")
            return value

        return core_schema.no_info_after_validator_function(confirm, handler(source))


class CheckEach(Check):
    """A Check for each item of a tuple."""

    def settle(self, value: Any, field: str) -> Any:
        if value is None:
            return None
        return tuple(self.function(item, field) for item in value)


class Checked:
    """The base of a dataclass whose Checks hold however it is built: from a file, or in code."""

    def __post_init__(self) -> None:
        values = vars(self)  # the dataclass is frozen
        model: type = type(self)
        for name, check in _checks(model):
            values[name] = check.settle(values[name], name)


@cache
def _checks(model: type) -> list[tuple[str, Check]]:
    return [(field.name, get_args(field.type)[1]) for field in fields(model) if get_origin(field.type) is Annotated]


def positive(number: float, field: str) -> float:
    if not 0 < number < 1e9:
        raise FieldError(field, "should be a number above 0")
    return number


def not_negative(number: int, field: str) -> int:
    if number < 0:
        raise FieldError(field, "should be 0 or more")
    return number


def adapter(model: Any) -> "TypeAdapter[Any]":
    return _adapter(model)


@cache
def _adapter(model: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(model)


def validate(model: type[T], data: object, file: Path | str = "", known_faults: Sequence[Fault] = ()) -> T:
    """Returns the model, or raises one InputError with all faults. It never echoes a value, which may be a secret."""
    from pydantic import ValidationError

    try:
        value: T = adapter(model).validate_python(data)
    except ValidationError as invalid:
        raise input_error(file, [*known_faults, *map(_fault, invalid.errors())]) from None
    if known_faults:
        raise input_error(file, known_faults)
    return value


def input_error(file: Path | str, faults: Iterable[Fault]) -> InputError:
    first, *others = faults
    return InputError(first.cause, file, first.field, others=others)


def _fault(error: "ErrorDetails") -> Fault:
    location = list(error["loc"])
    cause = error["msg"][0].lower() + error["msg"][1:]
    objection = error.get("ctx", {}).get("error")
    if isinstance(objection, FieldError):
        location.append(objection.field)
        cause = str(objection)
    return Fault(_field_name(location), _PLAIN_WORDS.get(error["type"], cause))


def _field_name(location: Iterable[int | str]) -> str:
    """Spells a place in a file, as in `hooks[0].to`."""
    name = ""
    for part in location:
        if isinstance(part, int):
            name += f"[{part}]"
        elif part not in ("", "str", "tuple[str, ...]"):  # pydantic also names each alternative of a union
            name += f".{part}"
    return name.removeprefix(".")


def pick(data: object, **kinds: type) -> dict[str, Any]:
    """Returns the few keys that a quick command needs, without loading pydantic. A `list` is a list of texts.

    Raises TypeError unless each is plainly of its kind. The caller then validates the file, to convert or explain.
    """
    if not isinstance(data, dict):
        raise TypeError
    picked = {key: data[key] for key in kinds if key in data}
    for key, value in picked.items():
        if not isinstance(value, kinds[key]):
            raise TypeError
        if isinstance(value, list) and not all(isinstance(item, str) for item in value):
            raise TypeError
    return picked


def without_blanks(data: Mapping[str, Any]) -> dict[str, Any]:
    """Scripts write null or "" for a key that they have no value for."""
    return {key: value for key, value in data.items() if value not in (None, "")}


class UnknownKey(NamedTuple):
    prefix: str  # where it is, as in `hooks[0].`
    key: str
    known: tuple[str, ...]  # the keys that may stand there
    unused: tuple[str, ...]  # those of them that are not given


def unknown_keys(model: Any, data: object, prefix: str = "") -> Iterator[UnknownKey]:
    """Yields each key, at any depth, that the model lacks."""
    if get_origin(model) is Annotated:
        model = get_args(model)[0]
    if get_origin(model) is tuple and isinstance(data, list):
        item_model = get_args(model)[0]
        if is_dataclass(item_model):
            for index, item in enumerate(data):
                yield from unknown_keys(item_model, item, f"{prefix.removesuffix('.')}[{index}].")
    elif is_dataclass(model) and isinstance(data, dict):
        hints = {field.name: field.type for field in fields(model)}
        unused = tuple(name for name in hints if name not in data)
        for key, value in data.items():
            if key not in hints:
                yield UnknownKey(prefix, key, tuple(hints), unused)
            elif isinstance(value, dict | list):
                yield from unknown_keys(hints[key], value, f"{prefix}{key}.")


@lru_cache(maxsize=1024)
def misspelt(key: str, unused: tuple[str, ...]) -> str | None:
    """The unused key that this one seems meant to be. Ignoring `forbiden_paths` would drop a restriction."""
    meant = nearest(key, unused, 0.85)
    if meant and key.startswith(f"{meant}_"):
        return None
    return meant


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    """The known name that is most like the word, whatever its case, dashes and underscores, if any is like enough."""
    from difflib import get_close_matches

    names = {_bare(name): name for name in known}
    matches = get_close_matches(_bare(word), names, 1, likeness)
    return names[matches[0]] if matches else None


def _bare(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "")
