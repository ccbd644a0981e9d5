"""The outline of a shell, JavaScript, TypeScript or Go file, by tree-sitter."""

import re
from collections.abc import Callable, Iterator

import tree_sitter_bash
import tree_sitter_go
import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from anu_watcher.model.text import to_bytes, to_text
from anu_watcher.rules.diff.outline import Outline, Unparsable


def outline(language: str, text: str) -> Outline:
    if language not in _GRAMMARS:
        raise Unparsable
    grammar, declare = _GRAMMARS[language]
    source = to_bytes(text.replace("\r\n", "\n"))
    parser = Parser(Language(grammar()))
    if (root := parser.parse(source).root_node).has_error:
        raise Unparsable
    code = bytearray(source)
    for node in _walk(root):
        if node.type == "comment":
            code[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    found = Outline(to_text(bytes(code)).split("\n"))
    declare(parser.parse(bytes(code)).root_node, found)
    return found


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def _text(node: Node | None, field: str = "") -> str:
    node = node.child_by_field_name(field) if node and field else node
    return " ".join(to_text(node.text).split()) if node and node.text else ""


def _bare(text: str) -> str:
    """Drops what a formatter may change."""
    return re.sub(r"[,;](?=[)}\]]|$)|\s", "", re.sub(r"\s", "", text)).replace("'", '"').replace(";", ",")


def _shell(root: Node, found: Outline) -> None:
    for node in _walk(root):
        if node.type == "function_definition" and not (name := _text(node, "name")).startswith("_"):
            found.kept.add(f"function {name}")  # shell has no private functions, so a new one is a helper
        elif node.type == "case_statement":
            is_subcommand = re.search(r"\$\{?1\b|cmd|command|action", _text(node, "value"), re.I)
            patterns = (_text(p).strip("\"'") for item in node.children for p in item.children_by_field_name("value"))
            for pattern in patterns:
                if re.match(r"--?\w", pattern) or (is_subcommand and re.match(r"\w", pattern)):
                    found.fixed[f"CLI argument {pattern}"] = ""
        elif node.type == "command" and _text(node, "name") == "getopts":
            found.fixed["getopts"] = _text(node, "argument").strip("\"':")
        elif node.type == "test_command":
            found.fixed.update(
                (f"CLI argument {flag}", "") for flag in re.findall(r"= ?[\"']?(--\w[\w-]*)", _text(node))
            )


def _script(root: Node, found: Outline) -> None:
    local = {_text(node, "name"): node for statement in root.named_children for node in _declared(statement)}
    for statement in root.named_children:
        if statement.type == "export_statement":
            for node in _declared(statement.child_by_field_name("declaration")):
                _declare_export(_text(node, "name"), node, found)
            if value := statement.child_by_field_name("value"):
                _declare_export("default", local.get(_text(value), value), found)
            elif not statement.child_by_field_name("declaration"):
                specifiers = [node for node in _walk(statement) if node.type == "export_specifier"]
                for node in specifiers:
                    name = _text(node, "name")
                    _declare_export(_text(node, "alias") or name, local.get(name, node), found)
                if not specifiers:
                    found.fixed[_bare(_text(statement))] = ""
        elif assigned := re.match(r"(?:module\.)?exports(\.\w+)? ?=", _text(statement)[:200]):
            value = statement.named_children[0].child_by_field_name("right") or statement
            for node in value.named_children if value.type == "object" else [value]:
                name = assigned[1] or _text(node, "key") or _text(node, "name") or _text(node)[:40]
                node = node.child_by_field_name("value") or node
                _declare_export(name, local.get(_text(node), node), found)


def _declared(node: Node | None) -> list[Node]:
    if node and node.type in ("lexical_declaration", "variable_declaration"):
        return node.named_children
    return [node] if node else []


def _declare_export(name: str, node: Node, found: Outline) -> None:
    node = node.child_by_field_name("value") or node if node.type == "variable_declarator" else node
    if node.type in ("interface_declaration", "type_alias_declaration", "enum_declaration"):
        found.fixed[f"type {name}"] = _bare(_text(node, "body") or _text(node, "value"))
    elif "class" in node.type and (body := node.child_by_field_name("body")):
        found.fixed[f"class {name}"] = ""
        for member in body.named_children:
            key = _text(member, "name") or _text(member, "property")
            if key and not key.startswith(("_", "#")) and not _text(member).startswith(("private ", "protected ")):
                found.fixed[f"member {name}.{key}"] = _script_parameters(member)
    else:
        found.fixed[f"export {name}"] = _script_parameters(node)
        if "z.object" in _text(node)[:200]:
            keys = (_text(pair, "key") for pair in _walk(node) if pair.type == "pair")
            found.shapes[f"the keys of {name}"] = ", ".join(sorted(keys))


def _script_parameters(node: Node) -> str:
    if not (parameters := node.child_by_field_name("parameters")):
        return f"({lone})" if (lone := _text(node, "parameter")) else ""
    names = (
        (_text(each, "pattern") or _text(each)) + "?" * (each.type == "optional_parameter") + _text(each, "value")
        for each in parameters.named_children
    )
    return f"({', '.join(map(_bare, names))})"


def _go(root: Node, found: Outline) -> None:
    for top in root.named_children:
        if top.type in ("function_declaration", "method_declaration"):
            if (name := _text(top, "name"))[0].isupper():
                owner = _go_types(top.child_by_field_name("receiver")).strip("(*)")
                signature = (_go_types(top.child_by_field_name(part)) for part in ("parameters", "result"))
                found.fixed[f"function {owner}.{name}" if owner else f"function {name}"] = " ".join(signature).strip()
            continue
        for node in _walk(top):
            if node.type == "type_spec":
                _go_type(node, found)
            elif node.type in ("const_spec", "var_spec") and (name := _text(node, "name"))[0].isupper():
                found.kept.add(f"value {name}")


def _go_type(node: Node, found: Outline) -> None:
    name = _text(node, "name")
    exported = name[0].isupper()
    if exported:
        found.fixed[f"type {name}"] = re.split(r" ?\{", _text(node, "type"))[0]
    for member in _walk(node):
        if member.type not in ("field_declaration", "method_elem") or not _text(member)[0].isupper():
            continue
        if exported or _text(member, "tag"):  # a tagged field is serialized, whatever holds it
            found.fixed[f"member {name}.{_text(member, 'name') or _text(member)}"] = _text(member)


def _go_types(node: Node | None) -> str:
    """Callers never see a parameter's name."""
    if not node or node.type != "parameter_list":
        return _text(node)
    types = (
        "..." * each.type.startswith("variadic") + _text(each, "type")
        for each in node.named_children
        for _ in each.children_by_field_name("name") or [each]
    )
    return f"({', '.join(types)})"


_GRAMMARS: dict[str, tuple[Callable[[], object], Callable[[Node, Outline], None]]] = {
    **dict.fromkeys(("sh", "bash"), (tree_sitter_bash.language, _shell)),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), (tree_sitter_javascript.language, _script)),
    **dict.fromkeys(("ts", "mts", "cts"), (tree_sitter_typescript.language_typescript, _script)),
    "tsx": (tree_sitter_typescript.language_tsx, _script),
    "go": (tree_sitter_go.language, _go),
}
