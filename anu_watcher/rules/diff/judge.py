"""Is this change a micro-fix? Each reason returned is one way in which it is not."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from anu_watcher.model.change import ABSENT, REGULAR, Change, Edit
from anu_watcher.model.paths import is_prose, is_test, matching
from anu_watcher.model.reason import Concern, Reason, Tier
from anu_watcher.model.scope import Scope
from anu_watcher.model.text import excerpt
from anu_watcher.rules import secrets
from anu_watcher.rules.cues import Cues
from anu_watcher.rules.diff import credentials, dependencies, languages

_WATCHER_SETTINGS = re.compile(r"^(\[head_advance\]|\[hygiene\]|max_fix_lines|stall_minutes|volatile_roots)", re.M)


@dataclass
class Judgement:
    """`if_new` holds the reasons that fall away when the accepted head already uses that credential or package."""

    reasons: list[Reason] = field(default_factory=list)
    if_new: dict[str, Reason] = field(default_factory=dict)

    def given(self, in_use: Collection[str]) -> list[Reason]:
        return [*dict.fromkeys(self.reasons), *(why for name, why in self.if_new.items() if name not in in_use)]


@dataclass(frozen=True)
class Judge:
    cues: Cues
    protected: tuple[str, ...]

    def path_reasons(self, path: str, scope: Scope, comments_only: bool = False) -> Iterator[Reason]:
        if not matching(scope.expected, path):
            yield Reason("outside_expected_files", f"{path} is not among the expected files", path)
        protected = () if comments_only else self.protected
        if pattern := matching((*scope.forbidden, *protected), path):
            yield Reason("critical7", f"protected path: {path} matches {pattern}", path, Concern.PROTECTED_PATH)
        if credentials.is_secret_file(path):
            yield Reason(
                "credential", f"NET_NEW: {path} is a file for secrets", path, Concern.SECRET_FILE, Tier.NET_NEW
            )

    def edits(self, edits: Sequence[Edit], budget: int) -> Judgement:
        judgement = Judgement()
        if (lines := sum(edit.change.lines or 0 for edit in edits)) > budget:
            judgement.reasons.append(
                Reason("scope", f"{lines} changed lines, and the limit is {budget}", concern=Concern.SIZE)
            )
        for edit in edits:
            judgement.reasons += _file_reasons(edit.change)
            self._read(edit, judgement)
        return judgement

    def _read(self, edit: Edit, judgement: Judgement) -> None:
        path, reasons = edit.change.path, judgement.reasons
        values = secrets.find(edit.after)
        reasons += (
            Reason("credential", f"BLOCKING: the value of a {kind} in {path}", path, tier=Tier.BLOCKING)
            for value, kind in values.items()
            if value not in edit.before
        )
        if path.endswith(".toml") and _WATCHER_SETTINGS.search(edit.before + "\n" + edit.after):
            reasons.append(
                Reason(
                    "critical7", f"protected path: {path} holds the watcher's settings", path, Concern.PROTECTED_PATH
                )
            )
        if is_prose(path) and not edit.fragment:
            return
        # Reasons quote lines and cut them short, so values are masked while they are still whole.
        masked = edit._replace(
            before=secrets.mask(edit.before), after=secrets.mask(edit.after) if values else edit.after
        )
        old, new, broken = languages.compare(masked)
        if broken:
            reasons.append(Reason("contract", f"{path} parsed before and no longer does", path, Concern.BROKEN))
        if not is_test(path) and (edit.before or not edit.fragment):
            for what in old.differences(new):
                code = (
                    "scope"
                    if dependencies.is_manifest(path) and re.search("(?i)dependenc|requires", what)
                    else "contract"
                )
                reasons.append(Reason(code, f"{path}: {excerpt(what)}", path))

        removed, added = Counter(old.code), Counter(new.code)
        removed, added = removed - added, added - removed
        reasons += self.cues.in_code(path, list(removed.elements()), list(added.elements()))
        for line in dependencies.declared(path, added) - dependencies.declared(path, removed):
            if edit.before or not edit.fragment:
                reasons.append(
                    Reason("scope", f"a new dependency in {path}: {excerpt(line)}", path, Concern.NEW_DEPENDENCY)
                )
        old_code, added_code = "\n".join(old.code), "\n".join(added)
        for name in sorted(credentials.names(added_code) - credentials.names(old_code)):
            judgement.if_new[name] = Reason(
                "credential", f"NET_NEW: {path} starts to use {name}", path, name, Tier.NET_NEW
            )
        for name in sorted(dependencies.imported(path, added_code) - dependencies.imported(path, old_code)):
            judgement.if_new[name] = Reason(
                "scope", f"a new dependency: {path} imports {name}", path, Concern.NEW_DEPENDENCY
            )


def uses(name: str, path: str, line: str) -> bool:
    """Whether a line that mentions a credential or a package really uses it."""
    if is_prose(path):
        return False
    code = "\n".join(languages.by_lines(path, line).code)
    if credentials.is_name(name):
        return name in code
    return name in dependencies.imported(path, code) or (dependencies.is_manifest(path) and name in code.lower())


def _file_reasons(change: Change) -> Iterator[Reason]:
    path, modes = change.path, {change.old_mode, change.new_mode} - {ABSENT}
    if not modes <= {REGULAR, "100755"}:
        yield Reason("scope", f"{path} is a link or a submodule", path, Concern.UNREAD)
    elif len(modes) > 1 or (change.added and change.new_mode != REGULAR):
        yield Reason(
            "critical7",
            f"permission change: the mode of {path} becomes {change.new_mode}",
            path,
            "authentication_or_permission",
        )
    elif change.lines is None:
        yield Reason("scope", f"{path} is a binary, or too large to judge", path, Concern.UNREAD)
