"""Outside data becomes the model's dataclasses here."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Union, get_args, get_origin

from anu_watcher.model.errors import FieldError, InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")
LENIENT = {"coerce_numbers_to_str": True}  # an id or a SHA that was written as a number


_adapters: dict[object, "TypeAdapter[Any]"] = {}


def adapter(model: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return _adapters.get(model) or _adapters.setdefault(model, TypeAdapter(model))


def validate(model: type[T], data: object, file: Path | str = "") -> T:
    """Raises an InputError that names the field, and never echoes its value, which may be a secret."""
    from pydantic import ValidationError

    try:
        value: T = adapter(model).validate_python(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        location, cause = [*error["loc"]], error["msg"]
        if isinstance(own := error.get("ctx", {}).get("error"), FieldError):
            location, cause = [*location, own.field], str(own)
        cause = _PLAIN_WORDS.get(error["type"], cause[0].lower() + cause[1:])
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
        raise InputError(cause, file, field.lstrip(".")) from None
    return value


_PLAIN_WORDS = {
    "missing": "is required",
    "tuple_type": "should be a list",
    "dataclass_type": "should be an object with keys",
}


def tidy(model: object, **values: object) -> None:
    """Lets a frozen dataclass settle the spelling of its fields while it is being built."""
    vars(model).update(values)


def validate_quickly(model: type[T], data: object, file: Path | str = "") -> T:
    """Gives what `validate` gives, but loads pydantic only when something needs converting or explaining.

    Importing it would double the time of `preflight`, which runs on every push.
    """
    try:
        value: T = _as_written(model, data)
    except (TypeError, ValueError):
        return validate(model, data, file)
    return value


def _as_written(hint: Any, value: Any) -> Any:
    origin, options = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return None if value is None and NoneType in options else _as_written(options[0], value)
    if origin is tuple and isinstance(value, list):
        return tuple(_as_written(options[0], item) for item in value)
    if is_dataclass(hint) and isinstance(hint, type) and isinstance(value, dict):
        return hint(**{f.name: _as_written(f.type, value[f.name]) for f in fields(hint) if f.name in value})
    if (hint, type(value)) in ((Path, str), (float, int)):
        return hint(value)
    if hint is type(value) or (origin is Literal and value in options):
        return value
    raise TypeError(hint)


def unknown_keys(model: Any, data: object, prefix: str = "") -> Iterable[tuple[str, str, dict[str, bool]]]:
    """Yields each key that the model lacks, at any depth: its prefix, itself, and whether each known key is given."""
    if get_origin(model) is tuple and isinstance(data, list):
        for index, item in enumerate(data):
            yield from unknown_keys(get_args(model)[0], item, f"{prefix[:-1]}[{index}].")
    elif is_dataclass(model) and isinstance(data, dict):
        hints = {field.name: field.type for field in fields(model)}
        for key, value in data.items():
            if key in hints:
                yield from unknown_keys(hints[key], value, f"{prefix}{key}.")
            else:
                yield prefix, key, {name: name in data for name in hints}


def refuse_misspellings(model: Any, data: object, file: Path | str) -> None:
    """Unknown keys are the writer's own, but ignoring `forbiden_paths` would drop a restriction."""
    for prefix, key, given in unknown_keys(model, data):
        unused = (name for name in given if not given[name])
        if (known := nearest(key, unused, 0.85)) and not key.startswith(f"{known}_"):
            raise InputError(f"looks like a misspelling of {known}; correct or rename it", file, prefix + key)


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    from difflib import get_close_matches

    def bare(name: str) -> str:
        return name.casefold().replace("_", "").replace("-", "")

    names = {bare(name): name for name in known}
    return next((names[match] for match in get_close_matches(bare(word), names, 1, likeness)), None)
