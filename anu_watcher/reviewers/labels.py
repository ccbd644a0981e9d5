"""Reads a finding's severity by its words, whatever the emphasis, icons and order around them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from anu_watcher.reviewers.bots import Format
from anu_watcher.reviewers.markdown import plain, words

SEVERITIES = {
    **dict.fromkeys(("critical", "blocker", "p0"), "critical"),
    **dict.fromkeys(("high", "major", "p1", "action required"), "high"),
    **dict.fromkeys(("medium", "minor", "p2", "review recommended", "remediation recommended"), "medium"),
    **dict.fromkeys(("low", "trivial", "nitpick", "nit", "p3"), "low"),
}
_WORST_FIRST = ("critical", "high", "medium", "low")

# Too plainly a label to be anything else, even inside a code block.
MARKED_CRITICAL = re.compile(r"🔴[\W_]{0,6}Critical|!\[(?:security-)?(?:critical|P0 Badge)\]|/critical[\w-]{0,12}\.svg")

_SEVERITY = re.compile(rf"\b(?:{'|'.join(SEVERITIES)})\b")
_LABEL_WORDS = (*SEVERITIES, "security", "severity", "priority")
# With a capital, and not as part of a name or a sentence.
_LONE_CRITICAL = re.compile(
    r"(?<![^\W_])(?<!\w[_./-])(?:Critical|CRITICAL|Blocker|BLOCKER|P0)(?![^\W_]|[_./-]\w| [a-z])"
)
_SECURITY = re.compile(r"\bsecurity\b(?: and)?(?: privacy)?")
# Words that may stand in a label, but make none by themselves.
_FILLER = re.compile(r"\b(?:severity|priority|badge|issue|bug|concern|risk|vulnerability|confidence \w+(?: \d+)?)\b")
_IMAGE = re.compile(r"!\[([^\[\]\n]{0,200})\]\(([^()\s]{0,2000})\)|<img\b([^<>]*+)>", re.I)
_ATTRIBUTE = re.compile(r"""\b(alt|src)=["']([^"']*)""", re.I)
_SEPARATOR = re.compile(r"[|·•]| [-–—/] ")
_NAMED = re.compile(r"^(?:severity|priority) (\w+)$")
# The words that open a line and are set off from it: `P1:`, `[nit]`, `*Critical* `, `nitpick (typo):` or `High - `.
_LEAD = re.compile(r"[\W_]{0,12}?([^\W_][\w ]{0,24}?)(?: \(\w+\))?(?:[*_`]*+[:\])]|[*_`]++(?=\s)| [-–—|·] )")
_BOLD_TAG = re.compile(r"</?(?:b|strong|em|i|code)>|\*\*")
_ICON = re.compile(r"[\W_]{0,12}?(?:[🔴🟠🟡🟢🔵🟣🟤⚫⚪]|<picture|<img|!\[)")
_WORDS_IN_A_LABEL = 5
_MOST_WORDS_IN_LABELS = 12  # several may stand together without a separator
_LONGEST_LABEL_LINE = 200


@dataclass(frozen=True)
class Label:
    """What one line says about a finding's rank."""

    rest: str  # the line without its labels
    severity: str | None = None
    security: bool = False
    unknown: str | None = None  # it looks like a severity, but is none that we know
    in_prose: bool = False  # it only opens a sentence, as in "Critical: this fails"


def rank(severity: str | None) -> int:
    """Lower is worse. An unknown word is worst of all, and no severity is mildest."""
    if severity is None:
        return len(_WORST_FIRST)
    return _WORST_FIRST.index(severity) if severity in _WORST_FIRST else -1


def worst(severities: Iterable[str | None]) -> str | None:
    return min(severities, key=rank, default=None)


def read_label(line: str, form: Format, is_first: bool) -> Label:
    """`is_first` says that no prose comes before the line, so that a sentence's opening may be a label too."""
    if not is_first and not _may_hold_a_label(line, form):
        return Label(line)
    text = _plain_start(line)
    label = _fields(line, text, form, is_first) or Label(line)
    if is_first and not label.severity:
        label = _with_opening(label, line, form)
    if label.severity != "critical" and _LONE_CRITICAL.search(text, 0, _LONGEST_LABEL_LINE // 2):
        label = replace(label, severity="critical", in_prose=True)
    if "![" in line or "<img" in line:
        label = _with_badges(label, line, text, is_first)
    return label


def _plain_start(line: str) -> str:
    """Labels come early, so the rest of a long line is left alone. Only links and tags can hide how early."""
    if "<" in line or "](" in line:
        return plain(line.replace("><", "> <"))
    return plain(line[: 2 * _LONGEST_LABEL_LINE])


def _may_hold_a_label(line: str, form: Format) -> bool:
    """A quick test, which spares most lines of prose the rest."""
    if "![" in line or "<" in line:
        return True
    start = line[:_LONGEST_LABEL_LINE].lower()
    if any(word in start for word in _LABEL_WORDS):
        return True
    return len(line) < _LONGEST_LABEL_LINE // 2 and bool(form.other_labels.search(words(line)))


def _fields(line: str, text: str, form: Format, is_first: bool) -> Label | None:
    """Reads a line that is made of short fields, such as `Potential issue | Major`. `text` is the line made plain."""
    if len(text) > _LONGEST_LABEL_LINE:
        return None
    known = []
    others = {}
    for field in _SEPARATOR.split(text):
        said = words(field)
        if said.count(" ") < _MOST_WORDS_IN_LABELS and _is_label(said, form):
            known.append(said)
        elif said.count(" ") >= _WORDS_IN_A_LABEL:
            return None
        elif said:
            others[field.strip()] = said
    severity = _severity_in(" ".join(known))
    is_named = any(map(_NAMED.match, others.values()))
    looks_rated = is_first and not severity and _looks_like_labels(line, list(others.values()), len(known))
    unknown = ", ".join(others.values()) if is_named or looks_rated else None
    if not known:
        return Label(line, unknown=unknown)
    return Label(" ".join(others), severity, bool(_SECURITY.search(" ".join(known))), unknown)


def _with_badges(label: Label, line: str, text: str, is_first: bool) -> Label:
    badges = " ".join(_badge_words(image) for image in _IMAGE.finditer(line))
    if severity := _severity_in(badges):
        label = replace(label, severity=worst([severity, label.severity]), in_prose=False)
    elif is_first and not text and badges.endswith("svg"):
        label = replace(label, unknown=badges)
    return replace(label, security=True) if _SECURITY.search(badges) else label


def _looks_like_labels(line: str, unknown_fields: list[str], known_fields: int) -> bool:
    """Whether an opening line has a label's shape: fields between bars or dots, or one word behind an icon."""
    if not unknown_fields or "`" in line:
        return False
    if known_fields + len(unknown_fields) > 1:
        return bool(re.search("[|·•]", line))
    return bool(_ICON.match(line)) and " " not in unknown_fields[0] and not _severity_in(line.lower())


def _is_label(said: str, form: Format) -> bool:
    """Whether the words are all of labels."""
    rest = _SECURITY.sub("", _SEVERITY.sub("", form.other_labels.sub("", said)))
    return rest != said and not _FILLER.sub("", rest).strip()


def _with_opening(label: Label, line: str, form: Format) -> Label:
    """Adds what opens a title or a sentence: a coloured dot, `[P1]` or `Security:`."""
    text = _plain_start(_BOLD_TAG.sub("*", line))
    opening = _LEAD.match(text)
    said = words(opening[1]) if opening else ""
    if said and not _is_label(said, form):
        said = ""
    dotted = [severity for dot, severity in form.dots.items() if dot in text[:8]]
    if not said and not dotted:
        return label
    return Label(
        rest=label.rest,
        severity=worst([_severity_in(said), *dotted]),
        security=label.security or bool(_SECURITY.search(said)),
        unknown=None if dotted else label.unknown,
        in_prose=True,
    )


def _badge_words(image: re.Match[str]) -> str:
    """An image's alt text and the name of its file."""
    attributes = {name.lower(): value for name, value in _ATTRIBUTE.findall(image[3] or "")}
    alt = image[1] or attributes.get("alt", "")
    url = image[2] or attributes.get("src", "")
    file_name = url.partition("?")[0].rpartition("/")[2]
    return words(f"{alt} {file_name}")


def _severity_in(said: str) -> str | None:
    return worst(SEVERITIES[word] for word in _SEVERITY.findall(said))
