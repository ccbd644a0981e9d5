"""Builds Rule 1's judge from the cues that ship and a site's own."""

from pathlib import Path

from anu_watcher.model.config import FindingSettings
from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.validation import validate
from anu_watcher.rules import cues
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.system.files import read_toml


def load_judge(settings: FindingSettings) -> Judge:
    files = [*sorted(Path(cues.__file__).parent.glob("*.toml")), *filter(None, [settings.cues])]
    try:
        return Judge(cues.Cues([validate(cues.CueFile, read_toml(f), f) for f in files]), settings.protected_paths)
    except FieldError as error:
        raise InputError(str(error), files[-1], error.field) from None
