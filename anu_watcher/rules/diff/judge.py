"""Is this change a micro-fix? Each reason returned is one way in which it is not."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from anu_watcher.model.change import Edit
from anu_watcher.model.fix import JudgedFix, Spot
from anu_watcher.model.paths import is_prose, matching
from anu_watcher.model.reason import Code, Concern, Reason, Tier
from anu_watcher.model.scope import Scope
from anu_watcher.rules import secrets
from anu_watcher.rules.cues import Cues, signs
from anu_watcher.rules.diff import (
    assertions,
    careless,
    contracts,
    credentials,
    dependencies,
    files,
    limits,
    places,
    size,
)
from anu_watcher.rules.diff.contracts.audience import Base
from anu_watcher.rules.diff.reading.file_diff import FileDiff, Version
from anu_watcher.rules.diff.reading.languages import language_of
from anu_watcher.rules.diff.reading.statements import Statement

_MAX_REASONS_A_CONCERN = 5


@dataclass
class Judgement:
    """`if_new` holds the reasons that fall away when the repository already has that credential or package."""

    reasons: list[Reason] = field(default_factory=list)
    if_new: dict[str, Reason] = field(default_factory=dict)

    def given(self, in_use: Collection[str]) -> list[Reason]:
        new = [reason for name, reason in self.if_new.items() if name not in in_use]
        return list(dict.fromkeys([*self.reasons, *new]))


@dataclass(frozen=True)
class Judge:
    cues: Cues
    protected: tuple[str, ...]

    def path_reasons(self, path: str, scope: Scope, comments_only: bool = False) -> Iterator[Reason]:
        """What speaks against touching this path. A change of comments alone spares the site's protected paths."""
        if not matching(scope.expected, path):
            yield Reason(Code.OUTSIDE_EXPECTED_FILES, f"{path} is not among the expected files", path)
        protected = () if comments_only else self.protected
        if pattern := matching((*scope.forbidden, *protected), path):
            yield Reason(Code.CRITICAL7, f"protected path: {path} matches {pattern}", path, Concern.PROTECTED_PATH)
        if credentials.is_secret_file(path):
            detail = f"NET_NEW: {path} is a file for secrets"
            yield Reason(Code.CREDENTIAL, detail, path, Concern.SECRET_FILE, Tier.NET_NEW)

    def edits(self, edits: Sequence[Edit], budget: int, base: Base | None = None) -> Judgement:
        """Judges what a reviewer suggests. Its place is not weighed, since the finding's own words are."""
        diffs, judgement = self._read(edits, base)
        lines = sum(diff.change.lines or 0 for diff in diffs if diff.is_code and not diff.is_test)
        if lines > budget:
            detail = f"{lines} changed lines, and the limit is {budget}"
            judgement.reasons.append(Reason(Code.SCOPE, detail, concern=Concern.SIZE))
        for diff in diffs:
            diff.release()
        return judgement

    def push(
        self, edits: Sequence[Edit], base: Base | None, ordered: Sequence[Spot]
    ) -> tuple[JudgedFix, dict[str, Reason]]:
        """Judges what an agent pushed. Also returns the reasons that hold only if a name is new, as `if_new` does."""
        diffs, judgement = self._read(edits, base)
        touches = [touch for touch in places.touches(diffs, ordered) if touch.concern not in self._replaced]
        named = {(reason.concern, reason.path) for reason in judgement.reasons}
        for touch in touches:
            if touch.is_objection and (touch.concern, touch.path) not in named:
                judgement.reasons.append(touch.reason)
        judgement.reasons += size.free_line_reasons(diffs)
        judged = JudgedFix(
            objections=tuple(_first_few(judgement.reasons)),
            lines=size.source_lines(diffs),
            sensitive_places=tuple(dict.fromkeys(touch.place for touch in touches if not touch.is_objection)),
            unparsed=tuple(diff.path for diff in diffs if diff.lacks_grammar),
            comments_only=frozenset(diff.path for diff in diffs if diff.changes_only_comments),
        )
        for diff in diffs:
            diff.release()
        return judged, judgement.if_new

    @property
    def _replaced(self) -> set[str]:
        """The concepts that the site has replaced with its own, for which only its signs count."""
        return {name for name, concept in self.cues.concepts if concept.replace}

    def _read(self, edits: Sequence[Edit], base: Base | None) -> tuple[list[FileDiff], Judgement]:
        judgement = Judgement()
        diffs = []
        for edit in edits:
            masked, leaks = _without_secrets(edit)
            judgement.reasons += leaks
            diffs.append(FileDiff(masked))
        built_in = [*contracts.reasons(diffs, base), *assertions.reasons(diffs)]
        for diff in diffs:
            judgement.reasons += files.reasons(diff)
            judgement.reasons += careless.reasons(diff)
            judgement.reasons += self._sign_reasons(diff)
            judgement.reasons += dependencies.newly_declared(diff)
            judgement.if_new |= credentials.newly_used(diff) | dependencies.newly_imported(diff)
            built_in += limits.reasons(diff)
        judgement.reasons += [reason for reason in built_in if reason.concern not in self._replaced]
        return diffs, judgement

    def _sign_reasons(self, diff: FileDiff) -> Iterator[Reason]:
        in_tests = self.cues.concepts_for(tests=True)
        skips = [(name, concept) for name, concept in in_tests if name == assertions.CONCERN]
        others = [(name, concept) for name, concept in in_tests if name != assertions.CONCERN]
        searches = (
            (self.cues.concepts_for(tests=False), diff.source.removed, diff.source.added),
            (others, diff.tests.removed, diff.tests.added),
            (skips, diff.tests.removed, assertions.outside_new_tests(diff.tests)),
        )
        for concepts, removed, added in searches:
            if removed or added:
                yield from signs.reasons(concepts, diff.path, _sign_lines(removed), _sign_lines(added))


def uses(name: str, path: str, line: str) -> bool:
    """Whether a line that mentions a credential or a package really uses it."""
    if is_prose(path):
        return False
    language = language_of(path, line)
    code = " ".join(statement.code for statement in Version(path, line, language, is_fragment=True).statements)
    if credentials.is_name(name):
        return name in code
    if dependencies.is_manifest(path):
        return name.lower() in code.lower()
    return name in dependencies.imported(language.name, code)


def _without_secrets(edit: Edit) -> tuple[Edit, list[Reason]]:
    """The edit with its secret values masked, since reasons quote lines, and a reason for each new value."""
    path = edit.change.path
    values = secrets.find(edit.after, path)
    leaks = [
        Reason(Code.CREDENTIAL, f"BLOCKING: the value of a {kind} in {path}", path, kind, Tier.BLOCKING)
        for value, kind in values.items()
        if value not in edit.before
    ]
    before = edit.before
    after = edit.after
    for value in sorted({*values, *secrets.find(before, path)}, key=len, reverse=True):
        # A plain word keeps the file's syntax, and its lines keep their numbers.
        mask = "MASKED" + "\n" * value.count("\n")
        before = before.replace(value, mask)
        after = after.replace(value, mask)
    return edit._replace(before=before, after=after), leaks


def _sign_lines(statements: Sequence[Statement]) -> signs.Lines:
    return signs.Lines([signs.Line(statement.code, statement.lines) for statement in statements])


def _first_few(reasons: Sequence[Reason]) -> Iterator[Reason]:
    """An approval is matched on code, concern and path, so more reasons of one such kind add nothing."""
    seen: dict[tuple[object, ...], int] = {}
    for reason in dict.fromkeys(reasons):
        kind = (reason.code, reason.concern, reason.path)
        seen[kind] = seen.get(kind, 0) + 1
        if seen[kind] <= _MAX_REASONS_A_CONCERN:
            yield reason
