"""Puts a change before the diff judge, with no repository."""

import posixpath
from dataclasses import dataclass, field
from difflib import unified_diff

from anu_watcher.model.change import ABSENT, Change, Edit
from anu_watcher.model.config import FindingSettings
from anu_watcher.sources.cue_files import load_judge

JUDGE = load_judge(FindingSettings())


@dataclass
class FilesBase:
    files: dict[str, str]

    def text(self, path):
        return self.files.get(path, "")

    def around(self, path):
        above = [each for each in self.files if path.startswith(posixpath.dirname(each))]
        return sorted(above, key=len, reverse=True)


def edit(path, before, after):
    """None stands for a file that is not there."""
    old = before or ""
    new = after or ""
    lines = list(unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    change = Change(path, lines=sum(not line.startswith("@@") for line in lines))
    if before is None:
        change = change._replace(old_mode=ABSENT)
    if after is None:
        change = change._replace(new_mode=ABSENT)
    return Edit(change, old, new)


def judged(*edits, base=None, ordered=(), judge=JUDGE):
    """The base holds each file as it was before, unless `base` says otherwise."""
    files = {each.change.path: each.before for each in edits} | (base or {})
    return judge.push(edits, FilesBase(files), ordered)[0]


@dataclass
class Case:
    """A file in which `old` becomes `new`."""

    name: str
    path: str
    text: str
    old: str
    new: str
    base: dict[str, str] = field(default_factory=dict)

    @property
    def judged(self):
        assert self.old in self.text
        return judged(edit(self.path, self.text, self.text.replace(self.old, self.new)), base=self.base)

    @property
    def concerns(self):
        return {(reason.code, reason.concern) for reason in self.judged.objections}


def name_of(value):
    return getattr(value, "name", None)
