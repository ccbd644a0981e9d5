"""What a declaration offers: a public name, a stored field, or the arguments of a command."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from anu_watcher.rules.diff.contracts.offers import Kind, Offer, Shape
from anu_watcher.rules.diff.contracts.syntax import SYNTAXES, Syntax, go_types
from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.tokens import bracketed, unformatted

_STORED_TYPE = re.compile(
    r"^class \w+\(.*(?:Model|Schema|Serializer|Settings|Struct|\bBase)\b|\b(?:Des|S)erialize\b|@Entity|@Serializable"
    r"|DataContract|\b(?:class|interface) \w*(?:Config|Settings)\b"
)
_STORED_NAME = re.compile(
    r"""(?:\b(?:json|yaml|toml|xml|db|mapstructure):|(?:alias|rename) ?= ?|(?:Json\w+|SerializedName)\()["']([\w.-]*)"""
)
_COMMAND_TYPE = re.compile(r"derive\([^)]*\b(?:Parser|Args|Subcommand|StructOpt|ValueEnum)\b")
_COMMAND_FUNCTION = re.compile(r"@[\w.]*\b(?:command|default|callback|tool)\b")
_COMMAND_TRAIT = re.compile(r"""\b(?:long|short|name|alias|default_value\w*|required)\b(?: = [^,)]+)?""")
_CALLING_STYLE = re.compile(r"@(?:property|staticmethod|classmethod)\b|^async(?= def)")


@dataclass(frozen=True)
class _Declared:
    sort: Literal["function", "type", "value", "member"]
    match: re.Match[str]

    @property
    def name(self) -> str:
        owner = self.match.groupdict().get("owner")
        return f"{owner}.{self.match['name']}" if owner else self.match["name"]

    @property
    def rest(self) -> str:
        return self.match.string[self.match.end() :]


def offers(statement: Statement, exported: frozenset[str] | None) -> Iterator[Offer]:
    """`exported` holds the names that the file lists for export, where its language hides all the others."""
    syntax = SYNTAXES.get(statement.language.name)
    if not syntax or not (chain := _chain(statement, syntax)):
        return
    declared = chain[-1][1]
    name = ".".join(each.name for _, each in chain)
    if declared.sort == "function" and _COMMAND_FUNCTION.search(statement.decorators):
        yield from _command_arguments(declared, syntax)
    elif statement.parent and any(_COMMAND_TYPE.search(each.decorators) for each, _ in chain[:-1]):
        traits = " ".join(sorted(_COMMAND_TRAIT.findall(statement.decorators)))
        yield Offer(Kind.FLAG, declared.name, Shape(traits=traits), owner=name.rpartition(".")[0])
    elif declared.sort == "member" and (field := _stored_field(statement, name)):
        yield field
    elif _is_public(chain, syntax, exported):
        if declared.sort == "function":
            yield Offer(Kind.FUNCTION, name, _signature(statement, declared, syntax))
        elif not statement.bare.startswith("impl"):
            yield Offer(Kind.NAME, name, _declared_type(statement, declared))


def _chain(statement: Statement, syntax: Syntax) -> list[tuple[Statement, _Declared]]:
    """The types around the statement, outermost first, and then the statement. Empty for anything local."""
    chain: list[tuple[Statement, _Declared]] = []
    enclosing = [each for each in statement.ancestors() if not re.match(syntax.transparent, each.bare)]
    for each in (*reversed(enclosing), statement):
        declared = _declared(each.bare, syntax, in_type=bool(chain))
        if not declared:
            return []
        if each is not statement and declared.sort != "type":
            # A command or tool is often registered from within a function.
            return _registered(statement, syntax)
        chain.append((each, declared))
    return chain


def _registered(statement: Statement, syntax: Syntax) -> list[tuple[Statement, _Declared]]:
    if _COMMAND_FUNCTION.search(statement.decorators) and (match := re.match(syntax.function, statement.bare)):
        return [(statement, _Declared("function", match))]
    return []


def _declared(text: str, syntax: Syntax, in_type: bool) -> _Declared | None:
    if match := re.match(syntax.type, text):
        return _Declared("type", match)
    function = syntax.method if in_type and syntax.method else syntax.function
    if match := re.match(function, text):
        return _Declared("function", match)
    if in_type:
        match = re.match(syntax.member, text)
        return _Declared("member", match) if match else None
    match = re.match(syntax.value, text)
    return _Declared("value", match) if match else None


def _is_public(chain: list[tuple[Statement, _Declared]], syntax: Syntax, exported: frozenset[str] | None) -> bool:
    outermost, declared = chain[0]
    says_export = outermost.bare.startswith(("export ", "exports.", "module.exports."))
    if exported is not None and not says_export and declared.name not in exported:
        return False
    names = [(statement, name) for statement, each in chain for name in each.name.split(".")]
    return all(syntax.is_public(statement, name) for statement, name in names)


def _stored_field(statement: Statement, name: str) -> Offer | None:
    """A field that is serialized or stored, so that its name outlives the program."""
    stored_names = _STORED_NAME.findall(statement.text)
    in_stored_type = statement.parent and _STORED_TYPE.search(statement.parent.text)
    if not stored_names and not in_stored_type:
        return None
    if "-" in stored_names or re.search(r"\._|model_config|serde\(skip\)|ClassVar", f"{name} {statement.text}"):
        return None
    return Offer(Kind.FIELD, name, Shape(traits=" ".join([*stored_names, _field_type(statement)]).strip()))


def _declared_type(statement: Statement, declared: _Declared) -> Shape | None:
    """The type of a member or an alias, where a compiler holds its users to it."""
    if statement.language.name not in ("javascript", "go", "rust"):
        return None
    if declared.sort == "member":
        return Shape(traits=_field_type(statement))
    if declared.sort == "type" and declared.rest.startswith(" = "):
        return Shape(traits=unformatted(declared.rest[3:]).removeprefix("| "))
    return None


def _field_type(statement: Statement) -> str:
    annotation = re.match(r"[\w()]*(?: \w+)?\??: ([^=]+)|\w+ ([^ =]+)(?: `|$)|\w+ = ([\w.]+)\(", statement.bare)
    if not annotation or "Annotated" in annotation[0]:
        return ""
    return unformatted(annotation[annotation.lastindex or 0]).replace(" ", "")


def _command_arguments(declared: _Declared, syntax: Syntax) -> Iterator[Offer]:
    """Typer, cyclopts and their like make an argument of each parameter."""
    yield Offer(Kind.FLAG, declared.name)
    for parameter in bracketed(declared.rest)[0]:
        name, _, default = syntax.parameter(parameter).partition("=")
        if name.isidentifier() and name not in ("self", "ctx"):
            yield Offer(Kind.FLAG, f"{name} of {declared.name}", Shape(traits=default.partition("(")[0]))


def _signature(statement: Statement, declared: _Declared, syntax: Syntax) -> Shape:
    written, after = bracketed(declared.rest) if declared.rest.startswith("(") else ([], "")
    if statement.language.name == "go":
        written = go_types(written)
    positional = []
    named = set()
    only_by_name = False
    for parameter in map(syntax.parameter, written):
        if parameter == "*":
            only_by_name = True
        elif only_by_name or re.match(r"\w+:(?:=|$)|\*\*|&=", parameter):
            named.add(parameter)
        else:
            positional.append(parameter)
            only_by_name = parameter == "*="
    traits = [declared.match.groupdict().get("result") or ""]
    traits += _CALLING_STYLE.findall(statement.decorators) + _CALLING_STYLE.findall(statement.bare)
    if syntax.result_follows:
        traits.append(unformatted(re.split(r"\{|\bwhere\b", after)[0]))
    return Shape(tuple(positional), frozenset(named), " ".join(traits).strip())
