"""The outline of a Python module."""

import ast
import re
from collections.abc import Iterator
from threading import Lock

from anu_watcher.rules.diff.outline import Outline, Unparsable

Function = ast.FunctionDef | ast.AsyncFunctionDef
_MODEL = re.compile(
    r"dataclass|define|attr\.s|Model|TypedDict|NamedTuple|Enum|Schema|Serializer|Settings|Struct|Base\b"
)
_CALLING_STYLES = {"property", "staticmethod", "classmethod"}
_parsing = Lock()  # early releases of Python 3.11 corrupt a counter when two threads parse at once
_FLAG_CALLS = ("add_argument", "option", "argument")
_EMPTY_DEFAULTS = {"[]", "{}", "set()", "list()", "dict()"}


def outlines(before: str, after: str, is_package: bool) -> tuple[Outline, Outline | None]:
    """Raises Unparsable for `before`. Functions that are the same in both are left out, which is most of the work."""
    old = _parse(before)
    try:
        new = _parse(after)
        old_functions, new_functions = _functions(old, before), _functions(new, after)
        same = {
            node
            for key in old_functions.keys() & new_functions.keys()
            for node in (old_functions[key], new_functions[key])
        }
        for owner in (*_owners(old), *_owners(new)):
            owner.body = [node for node in owner.body if node not in same]
        new_outline = _outline(new, is_package)
    except Unparsable:
        new_outline = None
    return _outline(old, is_package), new_outline


def _parse(text: str) -> ast.Module:
    try:
        with _parsing:
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unparsable from error


def _owners(module: ast.Module) -> list[ast.Module | ast.ClassDef]:
    return [module, *(node for node in module.body if isinstance(node, ast.ClassDef))]


def _functions(module: ast.Module, text: str) -> dict[tuple[str, ...], Function]:
    """By their class and their source."""
    lines = re.split(r"\r\n?|\n", text)
    return {
        (getattr(owner, "name", ""), *lines[[*node.decorator_list, node][0].lineno - 1 : node.end_lineno]): node
        for owner in _owners(module)
        for node in owner.body
        if isinstance(node, Function)
    }


def _outline(module: ast.Module, is_package: bool) -> Outline:
    found = Outline()
    try:
        _declare(module.body, "", found)
        for node in ast.walk(module):
            if isinstance(node, ast.ImportFrom) and is_package and node.level:
                found.kept.update(f"export {name.asname or name.name}" for name in node.names)
            elif isinstance(node, Function) and node.name.startswith("test") and isinstance(node.body[0], ast.Return):
                node.body[0] = ast.Expr(ast.Name("skip"))  # which is what it does
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = None  # a docstring
            elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _FLAG_CALLS:
                _declare_flag(node, found)
        found.code = ast.unparse(module).split("\n")
    except (ValueError, RecursionError) as error:
        raise Unparsable from error
    return found


def _declare(body: list[ast.stmt], owner: str, found: Outline, is_model: bool = False) -> None:
    for node in _unconditional(body):
        if isinstance(node, Function):
            _declare_function(node, owner + node.name, found)
        elif isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            found.fixed[f"class {owner}{node.name}"] = ""
            ancestry = " ".join(map(ast.unparse, [*node.bases, *node.decorator_list]))
            _declare(node.body, f"{owner}{node.name}.", found, bool(_MODEL.search(ancestry)))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            name = getattr(target, "id", "_")
            if name in ("__all__", "__tablename__") and node.value:
                found.shapes[owner + name] = ast.unparse(node.value)
            elif is_model and not name.startswith("_"):
                kind = node.annotation if isinstance(node, ast.AnnAssign) else node.value
                found.fixed[f"field {owner}{name}"] = ast.unparse(kind)
            elif name.isupper() and not name.startswith("_"):
                found.kept.add(f"constant {owner}{name}")


def _unconditional(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try):
            yield from _unconditional([*node.body, *node.orelse])
        else:
            yield node


def _declare_function(node: Function, name: str, found: Outline) -> None:
    if node.name.startswith("_") and node.name not in ("__init__", "__call__"):
        return
    styles = [style for decorator in node.decorator_list if (style := ast.unparse(decorator)) in _CALLING_STYLES]
    styles += ["async"] * isinstance(node, ast.AsyncFunctionDef)
    found.fixed[f"function {name}"] = " ".join([*styles, f"({', '.join(_parameters(node.args))})"])
    results = (part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value)
    shapes = (part for result in results for part in ast.walk(result) if isinstance(part, ast.Dict))
    if keys := {ast.unparse(key) for shape in shapes for key in shape.keys if isinstance(key, ast.Constant)}:
        found.shapes[f"the keys that {name} returns"] = ", ".join(sorted(keys))


def _parameters(args: ast.arguments) -> Iterator[str]:
    """Annotations are left out, and a mutable default counts as None: callers notice neither fix."""

    def spell(arg: ast.arg, default: ast.expr | None) -> str:
        value = default and ast.unparse(default)
        return f"{arg.arg}={None if value in _EMPTY_DEFAULTS else value}" if value else arg.arg

    positional = [*args.posonlyargs, *args.args]
    yield from map(spell, positional, [*[None] * (len(positional) - len(args.defaults)), *args.defaults])
    if args.vararg or args.kwonlyargs:
        yield "*args" if args.vararg else "*"
    yield from map(spell, args.kwonlyargs, args.kw_defaults)
    if args.kwarg:
        yield "**kwargs"


def _declare_flag(call: ast.Call, found: Outline) -> None:
    if names := [arg.value for arg in call.args if isinstance(arg, ast.Constant) and isinstance(arg.value, str)]:
        behaviour = (k for k in call.keywords if k.arg in ("required", "default", "choices", "nargs", "action"))
        found.fixed[f"CLI argument {' '.join(names)}"] = ", ".join(sorted(map(ast.unparse, behaviour)))
