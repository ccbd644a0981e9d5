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
    files = [*sorted(WEIGHTS.parent.glob("*.toml")), *filter(None, [settings.cues])]
    return Judge(_compile(tuple((file, signature(file)) for file in files)), settings.protected_paths)


@lru_cache(maxsize=2)
def _compile(versions: tuple[tuple[Path, str], ...]) -> cues.Cues:
    """Once for each version of the files, however often the config is reloaded."""
    try:
        files = [validate(CueFile, read_toml(file), file) for file, _ in versions]
        return cues.Cues(files, parse_json(read_file(WEIGHTS), WEIGHTS))
    except FieldError as error:
        raise InputError(str(error), versions[-1][0], error.field) from None
