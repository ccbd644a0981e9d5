"""A file as nested statements, whatever its language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from anu_watcher.rules.diff.reading.languages import Language
from anu_watcher.rules.diff.reading.messages import without_messages
from anu_watcher.rules.diff.reading.tokens import bracketed, unformatted

MAX_DEPTH = 50  # what is nested deeper is read as part of the statement around it
VISIBILITIES = ("public", "protected", "private")

_DECORATOR = re.compile(r"@(?!interface\b)[\w.]+ ?|#(?=\[)|(?=\[[A-Z])")
_TEST_ATTRIBUTE = re.compile(r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:rs)?test\b)")


class Statement(ABC):
    """One statement, with its decorators. Its text leaves out comments and the statements nested in it."""

    def __init__(self, language: Language, parent: "Statement | None", span: tuple[int, int]) -> None:
        self.language = language
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.span = span  # its first and last line, counted from 1

    @property
    @abstractmethod
    def source(self) -> Hashable:
        """Equal for two statements only if they, and all that is nested in them, are the same."""

    @property
    @abstractmethod
    def lines(self) -> list[str]: ...

    @property
    @abstractmethod
    def children(self) -> Sequence["Statement"]: ...

    @cached_property
    def text(self) -> str:
        return " ".join(word for line in self.lines for word in line.removesuffix("\\").split())

    @cached_property
    def key(self) -> str:
        """Equal for two statements that differ only in formatting."""
        return unformatted(self.text) if self.language.kind == "program" else self.text.rstrip(",;")

    @cached_property
    def code(self) -> str:
        """The text without the wording of messages."""
        return without_messages(self.text)

    @cached_property
    def bare(self) -> str:
        """The text without decorators, attributes and annotations."""
        rest = self.text
        while self.language.kind == "program" and (decorator := _DECORATOR.match(rest)):
            rest = rest[decorator.end() :]
            if rest.startswith(("(", "[")):
                rest = bracketed(rest)[1]
        return rest

    @property
    def decorators(self) -> str:
        return self.text.removesuffix(self.bare)

    @cached_property
    def is_inline_test(self) -> bool:
        """Whether this is test code inside a source file, as Rust has it."""
        if self.language.name != "rust":
            return False
        return any(_TEST_ATTRIBUTE.search(each.decorators) for each in (self, *self.ancestors()))

    @cached_property
    def private_children(self) -> set["Statement"]:
        """The nested statements that stand below Ruby's `private` or `protected`."""
        private = set()
        visibility = "public"
        for child in self.children:
            if child.text in VISIBILITIES:
                visibility = child.text
            elif visibility != "public":
                private.add(child)
        return private

    def ancestors(self) -> Iterator["Statement"]:
        """The innermost first."""
        statement = self.parent
        while statement:
            yield statement
            statement = statement.parent


def walk(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Every statement, nested ones included, in the order of the file."""
    pending = list(reversed(statements))
    while pending:
        statement = pending.pop()
        yield statement
        pending += reversed(statement.children)
