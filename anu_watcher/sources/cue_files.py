"""Builds Rule 1's judge from the cues that ship and a site's own."""

from functools import lru_cache
from pathlib import Path

from anu_watcher.model.config import FindingSettings
from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.validation import validate
from anu_watcher.rules import cues
from anu_watcher.rules.cues.concepts import CueFile
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.system.files import parse_json, read_file, read_toml, signature

WEIGHTS = Path(cues.__file__).with_name("weights.json")


def load_judge(settings: FindingSettings) -> Judge:
    paths = shipped_paths()
    if settings.cues:
        paths.append(settings.cues)
    signatures = tuple(map(signature, paths))
    return Judge(_compile(tuple(paths), signatures), settings.protected_paths)


def shipped_paths() -> list[Path]:
    return sorted(WEIGHTS.parent.glob("*.toml"))


def read_cue_file(path: Path) -> CueFile:
    return validate(CueFile, read_toml(path), path)


@lru_cache(maxsize=2)
def _compile(paths: tuple[Path, ...], _signatures: tuple[str, ...]) -> cues.Cues:
    """The signatures only key the cache, so that the files are compiled again when one changes."""
    files = [read_cue_file(path) for path in paths]
    try:
        return cues.Cues(files, parse_json(read_file(WEIGHTS), WEIGHTS))
    except FieldError as error:
        raise InputError(str(error), paths[-1], error.field) from None
