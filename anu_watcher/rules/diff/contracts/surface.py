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

_ZOD_KEY = re.compile(r"\b(\w+): (?:z ?\.|\w+Schema\b)")
_NAME = re.compile(r"\w+(?= ?[(=])")
_COMMAND = re.compile(r"""\.command\( ?["']([\w:-]+)|^(\w+)\.add_argument""")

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
# A tRPC procedure, or a handler in a framework that routes by file.
_ENDPOINT = re.compile(
    r"\b(\w+): \w*[pP]rocedure\b|^export (?:async function|function|const) (GET|POST|PUT|PATCH|DELETE)\b"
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
_BUILDS_A_RESULT = re.compile(r"return [^{\[]{0,40}[{\[]|(?:const )?\$?(?:response|result)(?:\[|(?:: [^=]+)? = \{)")
_ASSIGNED_KEY = re.compile(r"""^\S+\[["'](\w+)["']\] = """)
_TOOL = re.compile(r"@[\w.]*\btool\b")
_FUNCTION = re.compile(r"\b(?:def|function|func|fn)\b")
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
    if statement.language.kind != "data":
        yield from _flags(statement)
        yield from routes(statement)
        yield from _variables(statement)
        yield from _validated_keys(statement)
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
    if statement.language.name != "javascript":
        return
    for key in _ZOD_KEY.findall(statement.code):
        yield Offer(Kind.FIELD, key, owner=_name(statement))


def _flags(statement: Statement) -> Iterator[Offer]:
    code = statement.code
    for named in _NAMED_FLAG.finditer(code):
        yield Offer(Kind.FLAG, named[named.lastindex or 0])
    if statement.language.name == "shell":
        yield from _case_patterns(statement)
    elif _DEFINES_FLAGS.search(code):
        shape = Shape(traits=", ".join(sorted(_FLAG_TRAIT.findall(code))).replace("'", '"'))
        command = _COMMAND.search(code)
        owner = command[0] if command else ""
        for flag in _FLAG.findall(code) or re.findall(r"""add_argument\( ?["'](\w+)""", code):
            yield Offer(Kind.FLAG, flag, shape, owner)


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
    if statement.language.name == "javascript":
        for endpoint in _ENDPOINT.finditer(statement.code):
            yield Offer(Kind.ROUTE, endpoint[1] or endpoint[2])


def _variables(statement: Statement) -> Iterator[Offer]:
    for read in _VARIABLE.finditer(statement.code):
        name = read[1] or read[2]
        if not _SYSTEM_VARIABLE.fullmatch(name) and not credentials.is_name(name):
            yield Offer(Kind.VARIABLE, name)


def _response_keys(statement: Statement, path: str) -> Iterator[Offer]:
    code = statement.code
    if _RESPONDS.search(code) or _RENDERS.search(code):
        kind = Kind.RESPONSE
    elif not _BUILDS_A_RESULT.match(code):
        return
    elif _HANDLER_PATH.search(path) or any(map(_is_handler, statement.ancestors())):
        kind = Kind.RESPONSE
    elif _is_in_public_function(statement):
        kind = Kind.RESULT
    else:
        return
    keys = _KEY.findall(code) + _ASSIGNED_KEY.findall(code)
    if statement.language.name == "javascript":
        keys += _SHORTHAND_KEY.findall(without_strings(code))
    owner = _enclosing_function(statement)
    for key in keys:
        if key not in _ABOUT_A_FAILURE:
            yield Offer(kind, key, owner=owner)


def _is_handler(statement: Statement) -> bool:
    return bool(_TOOL.search(statement.decorators)) or any(routes(statement))


def _is_in_public_function(statement: Statement) -> bool:
    """For the languages in which a mapping commonly stands in for a type."""
    if statement.language.name not in ("python", "php", "ruby"):
        return False
    functions = [each.bare for each in statement.ancestors() if _FUNCTION.search(each.bare)]
    return len(functions) == 1 and not re.search("def _|^private ", functions[0])


def _enclosing_function(statement: Statement) -> str:
    """Its route or its name."""
    for each in statement.ancestors():
        if route := next(routes(each), None):
            return route.name
        if _FUNCTION.search(each.bare):
            return _name(each)
    return ""


def _name(statement: Statement) -> str:
    name = _NAME.search(statement.bare[:200])
    return name[0] if name else ""
