"""Finds the findings that have no thread, and counts those that were announced or rated but could not be placed."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from anu_watcher.reviewers.bots import Format
from anu_watcher.reviewers.formats import is_boilerplate, without_boilerplate_spans
from anu_watcher.reviewers.labels import MARKED_CRITICAL, Label, rank, read_label
from anu_watcher.reviewers.markdown import Block, Fold, blocks, plain, words
from anu_watcher.reviewers.places import Place, file_in, place_in

_COUNTED = re.compile(r"\((\d{1,6})\)[\W_]{0,6}$")
_SECTION = re.compile(r"(?:[a-z]+ ){0,6}(?:comments?|findings?|issues?|missed)(?: [a-z]+){0,6} \d+")
_NOT_ACTIONABLE = re.compile(r"nitpick|duplicate|additional comments|resolved|addressed|related|linked")
_THREADLESS = re.compile(r"(?<!open )(?<!new )(?<!inline )comment|missed|outside")
_LINK_TO_THREAD = "#discussion_r"
_TALLY = re.compile(r"findings(?: \d+)+")  # of icons, as in "Findings: 2 (icon) · 1 (icon)"
_QUOTING = re.compile(r"(?: {0,3}> ?)*")


@dataclass(eq=False)
class Section:
    """A heading that counts the findings under it, such as `Outside diff range comments (2)`."""

    title: str
    count: int
    fold: Fold | None  # it ends with this
    heads_fold: bool

    @property
    def is_actionable(self) -> bool:
        return not _NOT_ACTIONABLE.search(self.title)

    @property
    def counts_subheadings(self) -> bool:
        """A fold's count includes what is under the headings inside it."""
        return self.heads_fold and self.is_actionable

    @property
    def lists_threads(self) -> bool:
        """Whether it may count findings that have threads."""
        return not _THREADLESS.search(self.title)


@dataclass(frozen=True)
class Embedded:
    """A finding inside a review's body or a comment."""

    place: Place
    text: str
    section: Section | None


@dataclass
class Contents:
    findings: list[Embedded] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    stray_labels: list[Label] = field(default_factory=list)  # severities that belong to none of the findings
    fold_summaries: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # the words of each line outside the findings


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    block: Block

    @property
    def fold(self) -> Fold | None:
        return self.block.folds[-1] if self.block.folds else None


@dataclass(frozen=True)
class _Start:
    """Where a finding begins."""

    place: Place
    line: _Line
    summary: _Line | None  # of the fold that holds this finding alone
    section: Section | None

    @property
    def first_line(self) -> int:
        return (self.summary or self.line).number


def read_contents(body: str, form: Format) -> Contents:
    body = without_boilerplate_spans(re.sub(r"\r\n?", "\n", body), form)
    source = body.split("\n")
    content = [block for block in blocks(body) if not is_boilerplate(block, form)]
    lines = [
        _Line(block.line + offset, text, block)
        for block in content
        for offset, text in enumerate(block.text.split("\n"))
        if text.strip()
    ]
    starts, sections = _outline([line for line in lines if line.block.kind in ("text", "summary")])
    boundaries = sorted({*(start.first_line for start in starts), *sections, len(source)})

    contents = Contents(sections=list(dict.fromkeys(sections.values())))
    owners: dict[int, _Start] = {}
    for start in starts:
        end = boundaries[bisect_right(boundaries, start.line.number)]
        if start.line.fold and start.line.fold.last_line is not None:
            end = min(end, start.line.fold.last_line + 1)
        owners |= dict.fromkeys(range(start.first_line, end), start)
        contents.findings.append(Embedded(start.place, _text(start, source[start.line.number : end]), start.section))
    contents.stray_labels = _stray_labels([line for line in lines if line.number not in sections], owners, form)
    contents.fold_summaries = [block.text.strip() for block in content if block.kind == "summary"]
    contents.lines = [words(line.text) for line in lines if line.block.kind != "code" and line.number not in owners]
    return contents


def _outline(lines: list[_Line]) -> tuple[list[_Start], dict[int, Section]]:
    """Where findings begin, and the sections by their line."""
    starts: list[_Start] = []
    sections: dict[int, Section] = {}
    files: dict[Fold | None, str] = {}
    section = None
    summary = None
    for line in lines:
        if section and section.fold and section.fold not in line.block.folds:
            section = None
        if heading := _section_at(line):
            if not section or not section.counts_subheadings:
                section = heading
            sections[line.number] = section
        elif line.block.kind == "summary" and (file := file_in(line.text)):
            files[line.fold] = file
        elif place := place_in(line.text, _file_around(line, files)):
            starts.append(_Start(place, line, summary if summary and summary.fold is line.fold else None, section))
            summary = None
        elif line.block.kind == "summary":
            summary = line
    return starts, sections


def _section_at(line: _Line) -> Section | None:
    text = plain(line.text)
    counted = _COUNTED.search(text)
    if not counted or re.search(r"\w[./]\w", text):
        return None
    title = words(text)
    if not _SECTION.fullmatch(title):
        return None
    return Section(title, int(counted[1]), line.fold, heads_fold=line.block.kind == "summary")


def _file_around(line: _Line, files: dict[Fold | None, str]) -> str | None:
    return next((files[fold] for fold in reversed(line.block.folds) if fold in files), None)


def _text(start: _Start, source: list[str]) -> str:
    """The finding as if it had a thread: without its place, and without the quoting around it."""
    quoting = _QUOTING.match(source[0])
    depth = quoting[0].count(">") if quoting else 0
    unquoted = [re.sub(rf"^(?: {{0,3}}> ?){{0,{depth}}}", "", line) for line in source[1:]]
    text = "\n".join([start.place.rest, *unquoted]).strip()
    if text.count("</details>") > text.count("<details"):
        text = text.rpartition("</details>")[0].strip()
    return f"{start.summary.text.strip()}\n\n{text}" if start.summary else text


def _stray_labels(lines: list[_Line], owners: dict[int, _Start], form: Format) -> list[Label]:
    """A finding has one label, besides any in its summary. A second one is that of a finding whose place was missed."""
    strays = []
    rated: set[int] = set()
    for line in lines:
        owner = owners.get(line.number)
        is_place = owner is not None and line is owner.line
        label = _label_at(line, owner.place.rest if owner and is_place else line.text, form)
        if not label.severity and not label.unknown:
            continue
        if not owner:
            strays.append(label)
        elif line is not owner.summary and not label.in_prose and not label.unknown:
            if owner.line.number in rated:
                strays.append(label)
            rated.add(owner.line.number)
    return [label for label in strays if not label.in_prose or rank(label.severity) <= rank("high")]


def _label_at(line: _Line, text: str, form: Format) -> Label:
    if line.block.kind == "code":
        return Label(text, "critical" if MARKED_CRITICAL.search(text) else None)
    if _LINK_TO_THREAD in text or ("<img" in text and _TALLY.fullmatch(words(text))):
        return Label(text)
    if MARKED_CRITICAL.search(text):
        return Label(text, "critical")
    label = read_label(text, form, is_first=line.block.kind != "hidden")
    # Footers and tables are short fields too, so only a named severity counts as an unknown one here.
    return label if label.severity or "severity" in (label.unknown or "") else Label(text)
