"""How each language declares a function, a type or a value, and which of them are public."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.tokens import unformatted

_NEVER = r"(?!)"
_GENERICS = r"(?:<[^()]{0,200}>|\[[^()]{0,200}\])? ?"
_EMPTY_DEFAULTS = frozenset({"[]", "{}", "set()", "list()", "dict()"})


@dataclass(frozen=True)
class Syntax:
    """Each pattern has a group `name`. That of a function ends just before its parameters."""

    function: str
    type: str
    value: str
    member: str  # a field, within a type
    is_public: Callable[[Statement, str], bool]
    parameter: Callable[[str], str]  # keeps what a caller depends on
    method: str | None = None  # where a function within a type looks different
    transparent: str = _NEVER  # an enclosing statement that hides nothing
    result_follows: bool = False  # whether callers depend on the result type that follows the parameters


def _parent_matches(statement: Statement, pattern: str) -> bool:
    return bool(statement.parent and re.search(pattern, statement.parent.bare))


def _python_is_public(_: Statement, name: str) -> bool:
    return not name.startswith("_") or name in ("__init__", "__call__")


def _named_parameter(text: str) -> str:
    """Callers notice neither an annotation, nor a mutable default that becomes None."""
    name = re.split(r"[:=\s]", text, maxsplit=1)[0]
    if name.startswith("*") and name != "*":
        return "**=" if name.startswith("**") else "*="
    defaults = re.findall(r"(?<![=!<>])=(?![=>]) ?([^=]*[^=\])]|[\w.]*[(\[][^=]*)$", text)
    if not defaults:
        return name
    default = unformatted(defaults[0]).replace(" ", "")
    return f"{name}={'None' if default in _EMPTY_DEFAULTS else default}"


def _script_is_public(statement: Statement, name: str) -> bool:
    """Whether a top-level name is exported is decided elsewhere, from the whole file."""
    return not name.startswith(("_", "#")) and not statement.bare.startswith(("private ", "protected "))


def _script_parameter(text: str) -> str:
    """Arguments go by position, so only their number and defaults matter."""
    if re.match(r"\.\.\.|(?:\w+ )*\w+\?", text):
        return "_="
    default = re.search(r" = ([^=]+)$", text)
    if not default or (text.startswith("{") and default[1].count("}") > default[1].count("{")):
        return "_"
    return f"_={unformatted(default[1])}"


def go_types(parameters: list[str]) -> list[str]:
    """Callers never see a parameter's name. In `a, b int`, the first takes its type from the second."""
    types = []
    following = ""
    for parameter in reversed(parameters):
        following = parameter.partition(" ")[2] or following
        types.append(following or parameter)
    return types[::-1]


def _go_parameter(type_: str) -> str:
    return f"{type_}=" if type_.startswith("...") else type_


def _rust_is_public(statement: Statement, _: str) -> bool:
    if statement.bare.startswith(("pub ", "impl ", "impl<")):
        return True
    return _parent_matches(statement, r"^(?:pub )?(?:trait|enum) |^[A-Z]\w* \{")


def _rust_parameter(text: str) -> str:
    return unformatted(text.partition(": ")[2] or text.replace("mut self", "self"))


def _says_public(statement: Statement, _: str) -> bool:
    if re.match(r"(?:[a-z]+ )*(?:public|protected|open) ", statement.bare):
        return True
    return _parent_matches(statement, r"\b(?:interface|enum) ") and not statement.bare.startswith("private ")


def _says_nothing_private(statement: Statement, _: str) -> bool:
    return not re.match(r"(?:[a-z]+ )*(?:private|internal|override) ", statement.bare)


def _typed_parameter(text: str) -> str:
    """For `final Type name = default`: the type, and whether there is a default."""
    declared, equals, _ = re.sub(r"@\w+(?:\([^)]*\))? |\b(?:final|readonly) ", "", text).partition("=")
    return declared.strip().rpartition(" ")[0].rstrip("?") + equals


def _ruby_is_public(statement: Statement, _: str) -> bool:
    if not statement.parent or statement.text.startswith(("def self.", "class ", "module ")):
        return True
    return statement not in statement.parent.private_children


def _ruby_parameter(text: str) -> str:
    if text.startswith(("*", "&")):
        return f"{text[0]}="
    name, colon, default = text.partition(":")
    if colon and name.isidentifier():
        return f"{name}:={default.strip()}" if default else f"{name}:"
    return _script_parameter(text)


_SCRIPT_PREFIX = r"(?:export )?(?:default )?(?:declare )?(?:abstract )?"
_SCRIPT_MODIFIERS = r"(?:(?:public|private|protected|static|async|readonly|abstract|override|get|set) )*"
_SCRIPT_VARIABLE = rf"(?:{_SCRIPT_PREFIX}(?:const|let|var) |(?:module\.)?exports\.)"
_RUST_PREFIX = r"(?:pub(?:\([\w :]+\))? )?"
_MODIFIERS = r"(?:[a-z]+ ){0,5}"
_TYPE = rf"{_MODIFIERS}(?:class|@?interface|enum|record|struct|trait|object|protocol) (?P<name>\w+)"
_JAVA = Syntax(
    function=rf"(?:(?:public|protected|private|internal|static|final|abstract|synchronized|default|virtual|async) )*+"
    rf"(?!override )(?P<result>[\w.<>\[\]?, ]{{1,200}} )?(?P<name>\w+){_GENERICS}(?=\()",
    type=_TYPE,
    value=_NEVER,
    member=r"(?:[\w.<>\[\]?,]+ ){0,8}(?P<name>\w+) ?(?:[=;,{]|$)",
    transparent=r"namespace ",
    is_public=_says_public,
    parameter=_typed_parameter,
)

SYNTAXES = {
    "python": Syntax(
        function=rf"(?:async )?def (?P<name>\w+){_GENERICS}(?=\()",
        type=r"class (?P<name>\w+)",
        value=r"(?P<name>[A-Z][A-Z0-9_]*) ?[:=]",
        member=r"(?P<name>\w+) ?(?::|=) ?\S",
        transparent=r"(?:if|elif|else|try|except)\b(?! __name__)",
        is_public=_python_is_public,
        parameter=_named_parameter,
    ),
    "javascript": Syntax(
        function=rf"(?:{_SCRIPT_PREFIX}(?:async )?function\*? |{_SCRIPT_VARIABLE}(?=.*(?:=>|function)))"
        rf"(?P<name>[\w$]+)(?: = (?:async )?(?:function ?\w*)?)?{_GENERICS}(?=\()",
        method=rf"{_SCRIPT_MODIFIERS}\*?(?P<name>[\w$#]+)\??{_GENERICS}(?=\()",
        type=rf"{_SCRIPT_PREFIX}(?:const )?(?:class|interface|enum|type|namespace) (?P<name>[\w$]+)",
        value=rf"{_SCRIPT_VARIABLE}(?P<name>[\w$]+)",
        member=rf"{_SCRIPT_MODIFIERS}(?P<name>[\w$#]+)",
        transparent=r"declare module ",
        is_public=_script_is_public,
        parameter=_script_parameter,
    ),
    "go": Syntax(
        function=rf"func (?:\((?:\w+ )?\*?(?P<owner>\w+)[^)]*\) )?(?P<name>\w+){_GENERICS}(?=\()",
        method=r"(?P<name>\w+)(?=\()",
        type=r"type (?P<name>\w+)",
        value=r"(?:var )?(?P<name>[A-Z]\w*)",
        member=r"(?P<name>\w+)",
        transparent=r"(?:const|var)\b",
        is_public=lambda _, name: name[0].isupper(),
        parameter=_go_parameter,
        result_follows=True,
    ),
    "rust": Syntax(
        function=rf"{_RUST_PREFIX}(?:(?:const|async|unsafe) )*fn (?P<name>\w+){_GENERICS}(?=\()",
        type=rf"(?:{_RUST_PREFIX}(?:struct|enum|trait|type|mod) |impl{_GENERICS}(?!.* for )|(?=\w+ \{{))(?P<name>\w+)",
        value=rf"{_RUST_PREFIX}(?:const|static) (?P<name>\w+)",
        member=rf"{_RUST_PREFIX}(?:const |type )?(?P<name>\w+)",
        is_public=_rust_is_public,
        parameter=_rust_parameter,
        result_follows=True,
    ),
    "java": _JAVA,
    "csharp": _JAVA,
    "ruby": Syntax(
        function=r"def (?P<name>(?:self\.)?\w+[?!=]?) ?",
        type=r"(?:class|module) (?P<name>[\w:]+)",
        value=r"(?:task :?|(?=[A-Z]\w* =))(?P<name>\w+)",
        member=r"(?:attr_(?:reader|writer|accessor) :|(?=[A-Z]\w* =))(?P<name>\w+)",
        transparent=r"class << self|namespace ",
        is_public=_ruby_is_public,
        parameter=_ruby_parameter,
    ),
    "php": Syntax(
        function=rf"{_MODIFIERS}function &?(?P<name>\w+) ?(?=\()",
        type=_TYPE,
        value=_NEVER,
        member=r"(?:[\w?|\\]+ ){1,4}\$?(?P<name>\w+) ?[=;]",
        is_public=_says_nothing_private,
        parameter=_typed_parameter,
    ),
    "kotlin": Syntax(
        function=rf"{_MODIFIERS}(?:fun|def) {_GENERICS}(?P<name>[\w.]+){_GENERICS}(?=\()",
        type=_TYPE,
        value=rf"{_MODIFIERS}va[lr] (?P<name>\w+)",
        member=rf"{_MODIFIERS}va[lr] (?P<name>\w+)",
        is_public=_says_nothing_private,
        parameter=_named_parameter,
    ),
    "swift": Syntax(
        function=rf"{_MODIFIERS}func (?P<name>\w+){_GENERICS}(?=\()",
        type=_TYPE,
        value=rf"{_MODIFIERS}(?:var|let) (?P<name>\w+)",
        member=rf"{_MODIFIERS}(?:var|let) (?P<name>\w+)",
        is_public=_says_public,
        parameter=_named_parameter,
    ),
    "shell": Syntax(
        function=r"(?:function )?(?P<name>[\w:-]+) ?(?=\(\))",
        type=_NEVER,
        value=_NEVER,
        member=_NEVER,
        is_public=_python_is_public,
        parameter=str,
    ),
}
