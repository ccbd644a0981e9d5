"""One file's change, read as well as its language allows."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from anu_watcher.model.change import Edit
from anu_watcher.model.paths import is_generated, is_prose, is_test
from anu_watcher.model.reason import Concern
from anu_watcher.rules.diff.reading import data, indentation
from anu_watcher.rules.diff.reading.hunks import Hunk, compare, shared_start
from anu_watcher.rules.diff.reading.languages import Language, is_template, language_of
from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.trees import Tree

# A workflow fills in `${{ }}` even within a script's comment.
_SCRIPT_COMMENT = re.compile(r"^[ \t]*#(?!!|.*\$\{\{).*\n", re.MULTILINE)


class Version:
    """One version of a file. A fragment is read without a grammar."""

    def __init__(self, path: str, text: str, language: Language, is_fragment: bool = False) -> None:
        self.path = path
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        self.language = language
        self.is_fragment = is_fragment

    @cached_property
    def tree(self) -> Tree | None:
        return Tree(self.language, self.text) if self.language.grammar and not self.is_fragment else None

    @cached_property
    def statements(self) -> list[Statement]:
        return self.tree.statements() if self.tree else indentation.statements(self.language, self.text)

    @property
    def is_data(self) -> bool:
        return self.language.name in data.READERS and not self.is_fragment

    @cached_property
    def entries(self) -> list[data.Entry] | None:
        """None unless this is a data file that parses."""
        with suppress(data.Unparsable):
            if self.is_data:
                return data.entries(self.language.name, self.path, self.text)
        return None

    def unparsed(self) -> dict[str, int]:
        """Each stretch of text that does not parse, with its first line."""
        if self.is_data and self.entries is None:
            return {self.text: 0}
        if not self.tree:
            return {}
        lines = self.text.split("\n")
        return {"\n".join(lines[first - 1 : last]): first for first, last in self.tree.errors()}


@dataclass(frozen=True)
class Flaw:
    concern: Concern  # BROKEN if the edit spoils what parsed before, and otherwise UNREAD
    line: int  # 0 if it is not known


class FileDiff:
    def __init__(self, edit: Edit) -> None:
        self.change = edit.change
        self.path = edit.change.path
        self.is_test = is_test(self.path)
        self.is_fragment = edit.fragment
        self.is_code = edit.fragment or not (is_prose(self.path) or is_generated(self.path))
        self.language = language_of(self.path, edit.after or edit.before)
        self.old = Version(self.path, edit.before, self.language, edit.fragment)
        self.new = Version(self.path, edit.after, self.language, edit.fragment)
        self.flaw = self._find_flaw() if self.is_code else None
        if self.flaw or self._is_unparsed_template():
            # Whatever else is wrong with it is still worth saying.
            self.old = Version(self.path, edit.before, self.language, is_fragment=True)
            self.new = Version(self.path, edit.after, self.language, is_fragment=True)

    def release(self) -> None:
        """For when it has been judged."""
        for version in (self.old, self.new):
            if tree := vars(version).get("tree"):
                tree.release()

    @property
    def lacks_grammar(self) -> bool:
        return self.is_code and self.language.kind == "program" and not self.language.grammar

    @cached_property
    def hunks(self) -> list[Hunk]:
        if not self.is_code or (self.old.entries and self.old.entries == self.new.entries):
            return []
        return list(compare(self.old.statements, self.new.statements))

    @cached_property
    def source_hunks(self) -> list[Hunk]:
        """The hunks, less their test code."""
        hunks = [self._select(hunk, in_tests=False) for hunk in self.hunks]
        return [hunk for hunk in hunks if hunk.removed or hunk.added]

    @cached_property
    def source(self) -> Hunk:
        """All the removed and added statements outside tests."""
        return self._select(self._everything, in_tests=False)

    @cached_property
    def tests(self) -> Hunk:
        """All the removed and added statements in tests."""
        return self._select(self._everything, in_tests=True)

    @cached_property
    def added_lines(self) -> list[str]:
        """The lines that the file has more often than before, comments included."""
        return list(Counter(self.new.text.split("\n")) - Counter(self.old.text.split("\n")))

    @property
    def changes_only_comments(self) -> bool:
        """Whether this is YAML that says what it said before, bar the comments in its scripts."""
        if self.language.name != "yaml" or not self.old.entries or not self.new.entries:
            return False
        old = [(keys, _SCRIPT_COMMENT.sub("", value)) for keys, value in self.old.entries]
        new = [(keys, _SCRIPT_COMMENT.sub("", value)) for keys, value in self.new.entries]
        # Entries leave out anchors and the borders of list items, which the statements keep.
        return old == new and not any(compare(self.old.statements, self.new.statements))

    @cached_property
    def _everything(self) -> Hunk:
        removed = [statement for hunk in self.hunks for statement in hunk.removed]
        added = [statement for hunk in self.hunks for statement in hunk.added]
        return Hunk(removed, added)

    def _select(self, hunk: Hunk, in_tests: bool) -> Hunk:
        def is_wanted(statement: Statement) -> bool:
            return in_tests == (self.is_test or statement.is_inline_test)

        return Hunk(list(filter(is_wanted, hunk.removed)), list(filter(is_wanted, hunk.added)))

    def _find_flaw(self) -> Flaw | None:
        """Syntax that a grammar lags behind is no flaw, as long as the edit leaves those lines alone."""
        errors = self.new.unparsed()
        if not errors:
            return self._find_misindented()
        earlier = self.old.unparsed()
        fresh = [line for text, line in errors.items() if text not in earlier]
        if not fresh:
            return None
        if self.old.text.strip() and len(errors) > len(earlier):
            return Flaw(Concern.BROKEN, fresh[0])
        is_sample = self.is_test and self.new.is_data  # a test may well need an invalid one
        if is_sample or self._is_unparsed_template():
            return None
        return Flaw(Concern.UNREAD, fresh[0])

    def _is_unparsed_template(self) -> bool:
        return is_template(self.path, self.new.text) and bool(self.new.unparsed())

    def _find_misindented(self) -> Flaw | None:
        if self.language.name != "python" or not self.old.tree or not self.new.tree:
            return None
        old = self.old.text.split("\n")
        new = self.new.text.split("\n")
        first = shared_start(old, new) + 1
        last = max(first, len(new) - shared_start(old[::-1], new[::-1]))
        line = self.new.tree.misindented(first, last)
        if line is None or self.old.tree.misindented(1, len(old)):
            return None
        return Flaw(Concern.BROKEN, line)
