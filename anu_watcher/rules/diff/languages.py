"""Chooses how to read a file, and reads it by line signs where there is no parser."""

import posixpath
import re
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from anu_watcher.model.change import Edit
from anu_watcher.rules.diff import data_files, python_files, tree_files
from anu_watcher.rules.diff.outline import Outline, Unparsable

_SLASH_COMMENTS = {"c", "h", "cc", "cpp", "hpp", "cs", "java", "kt", "kts", "scala", "swift", "dart", "rs", "go", "php"}
_SLASH_COMMENTS |= {"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "proto", "gradle", "scss"}
_SETTINGS_FILES = {"ini", "cfg", "conf", "properties", "env", "example", "service"}
_SCHEMA_FILES = {"proto", "graphql", "gql", "prisma", "thrift", "avsc", "xsd"}
_QUOTED = r""""(?:\\.|[^"\\\n]){0,400}"|'(?:\\.|[^'\\\n]){0,400}'"""
_MESSAGE = re.compile(
    r"(?:echo|printf|print|die|warn|log\w*(?:\.\w+)?|console\.\w+|fmt\.(?:Print|Error)\w*|raise \w+|throw new \w+)"
    r"""[ (]+f?(?:"(?:[^"`$({]|\$?\{\w+\}|\$\w)*"|'[^'`({]*')[ );]*(?:>&2)?"""
)
_ECHOED = re.compile(r"""\becho "(?:[^"`$\n]|\$\w){0,400}"(?= ?>&2)""")  # an error message inside a longer line
_DECLARATION = re.compile(
    r"(?:public|protected|open|export|pub|extern|fun|func|def|function|interface|trait|enum|struct|attr_accessor)\s"
    r"(?!\s*(?:_|private))[^={;]{1,300}"
)


def compare(edit: Edit) -> tuple[Outline, Outline, bool]:
    """Both versions' outlines, and whether the file parsed before and no longer does."""
    path, broken = edit.change.path, False
    # A fragment, a language with no parser, and a file that never parsed are all left to line signs.
    with suppress(Unparsable):
        if not edit.fragment:
            old, new = _by_syntax(path, edit.before, edit.after)
            if new:
                old.code, new.code = (_statements("\n".join(each.code)) for each in (old, new))
                return old, new, False
            broken = True
    return by_lines(path, edit.before), by_lines(path, edit.after), broken


def _by_syntax(path: str, before: str, after: str) -> tuple[Outline, Outline | None]:
    language = _language(path, before or after)
    if language in ("py", "pyi"):
        return python_files.outlines(before, after, is_package=path.endswith("__init__.py"))

    def read(text: str) -> Outline:
        if language in data_files.LOADERS:
            return replace(data_files.outline(language, text), code=by_lines(path, text).code)
        return tree_files.outline(language, text)

    old = read(before)
    with suppress(Unparsable):
        return old, read(after)
    return old, None


def by_lines(path: str, text: str) -> Outline:
    language = _language(path, text)
    if language in _SLASH_COMMENTS:
        comment = r"(?<![:\\])//.*|^[ \t]*(?:/\*|\*[ /]).*"
    else:
        comment = r"--.*" if language in ("sql", "lua") else r"(?:^|(?<=\s))#.*"
    outline = Outline(_statements(re.sub(f"({_QUOTED})|{comment}", r"\1", text, flags=re.M)))
    for line in takewhile(lambda line: line != "private", outline.code):  # Ruby's, for all that follows
        if language in _SCHEMA_FILES:
            outline.fixed[" ".join(line.split())] = ""
        elif language in _SETTINGS_FILES and (key := re.match(r"[\w.-]+(?=\s*[=:])|\[.+\]", line)):
            outline.fixed[f"key {key[0]}"] = ""
        elif declared := _DECLARATION.match(line):
            outline.fixed[" ".join(declared[0].split())] = ""
    return outline


def _language(path: str, text: str) -> str:
    suffix = posixpath.splitext(path)[1][1:].lower()
    if suffix or not (shebang := re.match(r"#!.{0,80}?\b(python|node|(?:ba|da|z|k)?sh\b)", text)):
        return suffix
    return {"python": "py", "node": "js"}.get(shebang[1], "sh")


def _statements(code: str) -> list[str]:
    code = _ECHOED.sub("echo", code)
    lines = (line.strip() for line in re.sub(r"\\\r?\n", " ", code).split("\n"))
    return [line for line in lines if line and not _MESSAGE.fullmatch(line)]
