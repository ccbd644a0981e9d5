"""Reading a handoff's keys, under our names or under those that `[handoff.keys]` gives them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from anu_watcher.model.config import HandoffSettings
from anu_watcher.model.errors import Fault, FieldError, InputError
from anu_watcher.model.handoff import Assignment, Handoff
from anu_watcher.model.validation import input_error, misspelt, nearest, pick, unknown_keys, validate, without_blanks

OUR_KEYS = tuple(field.name for field in fields(Handoff))
# Ignoring these drops no restriction, so a site's own `titles`, `network` or `title = {...}` is left alone.
_HARMLESS_KEYS = ("title", "new_work")


def naming_faults(site: HandoffSettings) -> Iterator[Fault]:
    """What is wrong with the `[handoff]` settings: each key of a file must have one meaning."""
    names = [site.keys.get(key, key) for key in OUR_KEYS]
    for key, name in site.keys.items():
        field = f"handoff.keys.{key}"
        if key not in OUR_KEYS:
            meant = nearest(key, OUR_KEYS, 0)
            yield Fault(field, f"is not a key of a handoff; our name goes on the left, as in {meant}")
        elif not name or names.count(name) > 1:
            yield Fault(field, "should be a name that no other key has")
    for name in site.own_keys:
        if name in names:
            yield Fault("handoff.own_keys", f"the watcher uses {name}; give it another name in [handoff.keys]")


def name_in(document: Mapping[str, Any], key: str, site: HandoffSettings) -> str:
    """The name under which this file holds one of our keys, or should come to hold it.

    That is the site's name. A file that was written with our name keeps it, unless the site means something else by it.
    """
    name = site.keys.get(key, key)
    if name not in document and key in document and not _is_the_sites(key, site):
        return key
    return name


def in_our_names(document: Mapping[str, Any], site: HandoffSettings) -> dict[str, Any]:
    """The keys of a file that the watcher reads, without those that are blank."""
    keys = without_blanks({key: document.get(name_in(document, key, site)) for key in OUR_KEYS})
    if not isinstance(keys.get("title"), str):
        keys.pop("title", None)
    if str(keys.get("new_work")).lower() not in ("true", "1", "yes"):
        keys.pop("new_work", None)
    return keys


def in_site_names(keys: Mapping[str, Any], site: HandoffSettings) -> dict[str, Any]:
    return {site.keys.get(key, key): value for key, value in keys.items()}


def parse_handoff(document: object, file: Path | str, site: HandoffSettings) -> Handoff:
    """Raises an InputError with all of the file's faults, each under the name that the file uses."""
    if not isinstance(document, dict):
        return validate(Handoff, document, file)
    keys = in_our_names(document, site)
    faults = [*_doubled(document, site), *_misspellings(document, keys, site)]
    try:
        handoff = validate(Handoff, keys, file)
    except InputError as error:
        faults += [_renamed(fault, document, site) for fault in error.faults]
    if faults:
        raise input_error(file, faults)
    return handoff


def read_assignment(document: Mapping[str, Any], file: Path | str, site: HandoffSettings) -> Assignment:
    """Reads only those keys, without loading pydantic. If they are not plainly right, validates the whole handoff."""
    with suppress(TypeError, FieldError):
        keys = pick(
            in_our_names(document, site),
            task_id=str,
            target_worktree=str,
            branch=str,
            expected_files=list,
            remote=str,
            base_branch=str,
            expected_report=str,
            forbidden_paths=list,
            pr_kind=str,
        )
        assignment = Assignment(**keys)
        if assignment.pr_kind in ("runtime", "artifact"):
            return assignment
    return parse_handoff(document, file, site)


def _is_the_sites(name: str, site: HandoffSettings) -> bool:
    return name in site.own_keys or name in site.keys.values()


def _doubled(document: Mapping[str, Any], site: HandoffSettings) -> Iterator[Fault]:
    for key, name in site.keys.items():
        if key not in document or name not in document or _is_the_sites(key, site):
            continue
        if document[key] != document[name]:
            yield Fault(key, f"differs from {name}, which stands for it; remove one, or list it in handoff.own_keys")


def _misspellings(document: Mapping[str, Any], keys: Mapping[str, Any], site: HandoffSettings) -> Iterator[Fault]:
    unused = [key for key in OUR_KEYS if key not in keys and key not in _HARMLESS_KEYS]
    unused_names = (*unused, *(site.keys[key] for key in unused if key in site.keys))
    suspects = [("", name, unused_names) for name in without_blanks(document) if name not in OUR_KEYS]
    suspects += [(nested.prefix, nested.key, nested.unused) for nested in unknown_keys(Handoff, keys)]
    for prefix, name, candidates in suspects:
        if not _is_the_sites(name, site) and (meant := misspelt(name, candidates)):
            cause = f"looks like a misspelling of {meant}; correct it, or list it in handoff.own_keys"
            yield _renamed(Fault(prefix + name, cause), document, site)


def _renamed(fault: Fault, document: Mapping[str, Any], site: HandoffSettings) -> Fault:
    key = re.split(r"[.\[]", fault.field)[0]
    return Fault(name_in(document, key, site) + fault.field.removeprefix(key), fault.cause)
