"""What a statement offers by what it does: it exports a name, defines a flag or a route, or builds a response."""

import re
from collections.abc import Iterator

from anu_watcher.rules.diff import credentials
from anu_watcher.rules.diff.contracts.offers import Kind, Offer, Shape
from anu_watcher.rules.diff.reading.messages import without_strings
from anu_watcher.rules.diff.reading.statements import Statement
from anu_watcher.rules.diff.reading.tokens import bracketed

_ENTRY_POINT = re.compile(r"(?:^|/)(?:__init__\.py|index\.(?:d\.)?[cm]?[jt]sx?|lib\.rs)$")
_EXPORT_LIST = re.compile(r"(?:export (?:type )?|module\.exports = |export = |pub use [\w:]+::)(?=\{)|__all__[^=]*= ")
_ONE_EXPORT = re.compile(
    r"(?:export default|module\.exports =|export =) (\w+);?$|pub use .*?(\w+);|export (\* .*['\"])"
)
_IMPORT = re.compile(r"from (\.?)[\w.]* import \(?([^()]+)")

_ZOD_SCHEMA = re.compile(r"(?:export )?const (\w+) = z ?\.(?:object|strictObject)\(")

_DEFINES_FLAGS = re.compile(
    r"\b(?:add_argument|add_option|(?:required|add)?[oO]ption|argument|Parameter|Option<[^(]*|on|CommandOption)\("
    r"|\bargv\b|^(?:case|when) [\"']--"
)
_FLAG = re.compile(r"""(?<=["' ,|/])--?[a-zA-Z][\w-]*""")
_FLAG_TRAIT = re.compile(r"\b(?:required|default|choices|nargs|action) ?= ?(?:\[[^\]]*\]|[^,)]+)")
_NAMED_FLAG = re.compile(
    r"""(?:\bp?flags?|Flags\(\)|\bfs)\.(?:String|Bool|U?[iI]nt|Duration|Float|Count)\w*\((?:&[\w.]+, )?"([\w-]+)"""
    r"""|(?:\.long|\.command|add_parser)\( ?["']([\w:-]+)|\bgetopts ["':]*([\w:]+)"""
    r"""|(?:\$1|\$\{1[^}]*\}|\$?\barg\w*)"? ={1,3} ["']?(--\w[\w-]*)"""
)
_CASE_ITEM = re.compile(r"""[\w"'*=| -]+(?=\))""")
_SUBCOMMAND = re.compile(r"case \"?\$\{?(?:1\b|\w*(?i:cmd|command))")

_ROUTE = re.compile(
    r"""(?:@\w*\.?|\b(?:\w*(?:app|[rR]outer|mux|server|api|bp)|r|e|g|http|Route)(?:\.|::)|#\[|\[Http|\.Map|^)"""
    r"""(?i:(get|post|put|patch|delete|route|handle|handlefunc|request|websocket|custom_route)(?:mapping)?)"""
    r"""[( ] ?(?:(?:path|value) ?= ?)?["'`]((?:[A-Z]+ )?/[^"'`]*)"""
    r"""|\b(Route|path|re_path)\( ?(?:path=)?r?["']([^"']*/[^"']*)["'],|^(resources?) :(\w+)"""
    r"""|^(get|post|put|patch|delete) ["']([^"']+)["'],? (?:to:|=>)"""
)
_METHODS = re.compile(r"methods ?= ?\[[^\]]*\]")

_VARIABLE = re.compile(
    r"""(?:\b(?:environ|ENV|env)(?:\.get|\.fetch)?[\[(]|\b(?:[gG]etenv|LookupEnv|env::var|GetEnvironmentVariable)\()"""
    r"""["']([A-Z]\w+)["'](?!\] = )|\bprocess\.env\.([A-Z]\w+)\b(?! = )"""
)
_SYSTEM_VARIABLE = re.compile(
    r"HOME|PATH|USER\w*|SHELL|TERM|CI|PWD|TMPDIR|LANG|DEBUG|(?:NODE|RAILS)_ENV|(?:XDG|GITHUB)_\w+"
)

_RESPONDS = re.compile(
    r"\b(?:jsonify|\w*(?:JSON|Json)Response|(?:res|reply|c|ctx|\w*Response)\.(?:\w+\(\w+\)\.)?(?i:json|send))\("
)
_RENDERS = re.compile(r"render json:|\bjson!\(|\bOk\(new \{")
_RETURNS_MAPPING = re.compile(r"return [^{\[]{0,40}[{\[]")
_KEY = re.compile(r"""[{,\[] ?["']?(\w+)["']?(?=: | =>)""")
_SHORTHAND_KEY = re.compile(r"[{,] (\w+)(?=,| \})")
_ABOUT_A_FAILURE = frozenset({"error", "message", "detail", "status"})
_HANDLER_PATH = re.compile(r"(?i)(?:^|[/._-])(?:routes?|routers?|controllers?|views|endpoints?|api)[/._-]")


def offers(statement: Statement, path: str) -> Iterator[Offer]:
    if statement.language.kind == "markup":
        return
    if statement.language.name == "schema" and statement.text != "}":
        owners = [each.text.rstrip(" {") for each in statement.ancestors()]
        yield Offer(Kind.FIELD, " in ".join([statement.text.rstrip(" {;"), *owners]))
    if not statement.parent:
        yield from _exports(statement, path)
        yield from _validated_keys(statement)
    if statement.language.kind != "data":
        yield from _flags(statement)
        yield from routes(statement)
        yield from _variables(statement)
        yield from _response_keys(statement, path)


def exported_names(statement: Statement) -> list[tuple[str, str]]:
    """The names in a list of exports, each as the file knows it and as outsiders do."""
    if single := _ONE_EXPORT.match(statement.text):
        name = single[single.lastindex or 0]
        return [(name, name)]
    listing = _EXPORT_LIST.match(statement.text)
    if not listing:
        return []
    names = []
    for item in bracketed(statement.text[listing.end() :])[0]:
        if found := re.match(r"""(?:type |async )?["']?(\w+)["']?(?: as (\w+)|: (\w+)$)?""", item):
            names.append((found[3] or found[1], found[2] or found[1]))
    return names


def _exports(statement: Statement, path: str) -> Iterator[Offer]:
    is_entry_point = bool(_ENTRY_POINT.search(path))
    for _, name in exported_names(statement):
        yield Offer(Kind.EXPORT if is_entry_point else Kind.NAME, name)
    imported = _IMPORT.match(statement.text)
    if imported and imported[1] and is_entry_point:
        for name in imported_names(statement):
            yield Offer(Kind.EXPORT, name)


def imported_names(statement: Statement) -> list[str]:
    """The public names that a Python import binds."""
    imported = _IMPORT.match(statement.text)
    names = re.findall(r"(\w+) ?(?:,|$)", imported[2]) if imported else []
    return [name for name in names if not name.startswith("_")]


def _validated_keys(statement: Statement) -> Iterator[Offer]:
    """The keys of a zod schema, which outside data must have."""
    if schema := _ZOD_SCHEMA.match(statement.text):
        for key in _KEY.findall(statement.code):
            yield Offer(Kind.FIELD, f"{schema[1]}.{key}")


def _flags(statement: Statement) -> Iterator[Offer]:
    code = statement.code
    for named in _NAMED_FLAG.finditer(code):
        yield Offer(Kind.FLAG, named[named.lastindex or 0])
    if statement.language.name == "shell":
        yield from _case_patterns(statement)
    elif _DEFINES_FLAGS.search(code):
        shape = Shape(traits=", ".join(sorted(_FLAG_TRAIT.findall(code))).replace("'", '"'))
        for flag in _FLAG.findall(code) or re.findall(r"""add_argument\( ?["'](\w+)""", code):
            yield Offer(Kind.FLAG, flag, shape)


def _case_patterns(statement: Statement) -> Iterator[Offer]:
    item = _CASE_ITEM.match(statement.text)
    if not item or not statement.parent or not statement.parent.text.startswith("case "):
        return
    for pattern in item[0].split("|"):
        word = pattern.strip("\"' ")
        if re.match(r"--?\w", word) or (word[:1].isalpha() and _SUBCOMMAND.match(statement.parent.text)):
            yield Offer(Kind.FLAG, word)


def routes(statement: Statement) -> Iterator[Offer]:
    for route in _ROUTE.finditer(statement.code):
        methods = "".join(_METHODS.findall(statement.code)).replace("'", '"')
        yield Offer(Kind.ROUTE, " ".join(filter(None, route.groups())), Shape(traits=methods))


def _variables(statement: Statement) -> Iterator[Offer]:
    for read in _VARIABLE.finditer(statement.code):
        name = read[1] or read[2]
        if not _SYSTEM_VARIABLE.fullmatch(name) and not credentials.is_name(name):
            yield Offer(Kind.VARIABLE, name)


def _response_keys(statement: Statement, path: str) -> Iterator[Offer]:
    code = statement.code
    if _RESPONDS.search(code) or _RENDERS.search(code):
        kind = Kind.RESPONSE
    elif not _RETURNS_MAPPING.match(code):
        return
    elif _HANDLER_PATH.search(path) or any(_ROUTE.search(each.code) for each in statement.ancestors()):
        kind = Kind.RESPONSE
    elif statement.language.name == "python" and _is_in_public_function(statement):
        kind = Kind.RESULT
    else:
        return
    keys = _KEY.findall(code)
    if statement.language.name == "javascript":
        keys += _SHORTHAND_KEY.findall(without_strings(code))
    for key in keys:
        if key not in _ABOUT_A_FAILURE:
            yield Offer(kind, key)


def _is_in_public_function(statement: Statement) -> bool:
    functions = [each.bare for each in statement.ancestors() if re.match("(?:async )?def ", each.bare)]
    return len(functions) == 1 and "def _" not in functions[0]
