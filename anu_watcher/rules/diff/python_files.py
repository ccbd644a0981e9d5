"""The outline of a Python module."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from anu_watcher.rules.diff.outline import Outline, Unparsable

Function = ast.FunctionDef | ast.AsyncFunctionDef
_MODEL = re.compile(
    r"dataclass|define|attr\.s|Model|TypedDict|NamedTuple|Enum|Schema|Serializer|Settings|Struct|Base\b"
)
_CALLING_STYLES = {"property", "staticmethod", "classmethod"}
_FLAG_CALLS = ("add_argument", "option", "argument")
_EMPTY_DEFAULTS = {"[]", "{}", "set()", "list()", "dict()"}


def outlines(before: str, after: str) -> tuple[Outline, Outline | None]:
    """Raises Unparsable for `before`. A function that is the same in both is read no further than its signature."""
    old, old_functions = _parse(before)
    try:
        new, new_functions = _parse(after)
        for source in old_functions.keys() & new_functions.keys():
            for same in zip(old_functions[source], new_functions[source], strict=False):
                same[0].body = same[1].body = [ast.Pass()]
        new_outline = _outline(new)
    except Unparsable:
        new_outline = None
    return _outline(old), new_outline


def _parse(text: str) -> tuple[ast.Module, dict[str, list[Function]]]:
    """The module, and its functions and methods by their source."""
    try:
        module = ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unparsable from error
    lines, functions = re.split(r"\r\n?|\n", text), defaultdict(list)
    for top in module.body:
        for node in top.body if isinstance(top, ast.ClassDef) else [top]:
            if isinstance(node, Function):
                functions["\n".join(lines[node.lineno - 1 : node.end_lineno])].append(node)
    return module, functions


def _outline(module: ast.Module) -> Outline:
    found = Outline()
    try:
        _declare(module.body, "", found)
        for node in ast.walk(module):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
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
    results = (
        part.value for line in node.body for part in ast.walk(line) if isinstance(part, ast.Return) and part.value
    )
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
