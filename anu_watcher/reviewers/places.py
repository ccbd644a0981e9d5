"""Recognises a line that says where a finding is, in each of the ways that bots write one."""

import html
import re
from dataclasses import dataclass
from urllib.parse import unquote

from anu_watcher.reviewers.markdown import plain

_LINES = r"(?P<first>\d{1,9})(?:[-–](?P<last>\d{1,9}))?"
_PERMALINK = re.compile(
    r"(?:\[[^\n]{0,300}\]\(|<)?https?://[^\s#]{1,300}?/blob/(?P<commit>[0-9a-f]{7,64})/(?P<path>[^\s#?]{1,600})"
    r"(?:\?[^\s#]{0,40})?#L(?P<first>\d{1,9})(?:C\d+)?(?:-L(?P<last>\d{1,9})(?:C\d+)?)?[)>]?"
)
_PATH_AND_LINES = (
    re.compile(rf"`(?P<path>[^`]{{1,300}}):{_LINES}`:?"),
    re.compile(rf"(?P<path>[^\s`]{{0,300}}[^\s`\d]\d{{0,3}}):{_LINES}"),
    re.compile(r"`?(?P<path>[^`]{1,300}?)`? \((?P<first>\d{1,9})-(?P<last>\d{1,9})\)"),
)
_PATH_AND_NUMBER = re.compile(r"`?(?P<path>[^`]{1,300}?)`? \((?P<first>\d{1,9})\)")
_LINES_ALONE = re.compile(rf"(?:Line range hint )?[`*_]{{0,3}}{_LINES}[`*_]{{0,3}}:(?: |$)")
_ZERO_WIDTH = re.compile("[\u200b-\u200d\u2060\ufeff]")
_WRAPPING_TAG = re.compile(r"</?(?:b|i|strong|em|code|dl|dd|p|blockquote)>")
_EMPHASIS = re.compile(r"(\*{1,3}|_{1,2})(.+)\1")
_LONGEST_LINE = 1500


@dataclass(frozen=True)
class Place:
    path: str
    lines: tuple[int, int]
    commit: str | None = None
    rest: str = ""  # what follows it on the same line


def place_in(line: str, file: str | None) -> Place | None:
    """`file` is the path that heads the fold around the line, if any does."""
    if file and (found := _LINES_ALONE.match(line.strip())):
        first, last = _lines(found)
        return Place(file.removesuffix(f"-{first}-{last}"), (first, last), rest=line.strip()[found.end() :])
    if len(line) > _LONGEST_LINE:
        return None
    text = _unwrapped(line)
    if found := _PERMALINK.fullmatch(text):
        return Place(unquote(found["path"]), _lines(found), found["commit"])
    for pattern in _PATH_AND_LINES:
        if found := pattern.fullmatch(text):
            return Place(found["path"], _lines(found))
    found = _PATH_AND_NUMBER.fullmatch(text)
    if found and re.search(r"\w[./]\w|^\.\w", found["path"]):
        return Place(found["path"], _lines(found))
    return None


def file_in(summary: str) -> str | None:
    """The path in a fold's summary such as `app.py (2)`, where the number counts findings."""
    found = _PATH_AND_NUMBER.fullmatch(_unwrapped(plain(summary)))
    return found["path"] if found else None


def _unwrapped(line: str) -> str:
    text = html.unescape(_WRAPPING_TAG.sub("", line))
    text = _ZERO_WIDTH.sub("", text).strip().lstrip("#").strip()
    emphasised = _EMPHASIS.fullmatch(text)
    return emphasised[2] if emphasised else text


def _lines(found: re.Match[str]) -> tuple[int, int]:
    first = int(found["first"])
    return first, int(found.groupdict().get("last") or first)
