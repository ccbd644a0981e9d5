"""Chooses how to read a file, and reads it by line signs where there is no parser."""

import posixpath
import re

from anu_watcher.rules.diff import data_files, python_files, tree_files
from anu_watcher.rules.diff.outline import Outline

_SLASH_COMMENTS = {"c", "h", "cc", "cpp", "hpp", "cs", "java", "kt", "kts", "scala", "swift", "dart", "rs", "go", "php"}
_SLASH_COMMENTS |= {"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "proto", "gradle", "scss"}
_SETTINGS_FILES = {"ini", "cfg", "conf", "properties", "env", "example", "service"}
_SCHEMA_FILES = {"proto", "graphql", "gql", "prisma", "thrift", "avsc", "xsd"}
_QUOTED = r""""(?:\\.|[^"\\\n]){0,400}"|'(?:\\.|[^'\\\n]){0,400}'"""
_MESSAGE = re.compile(
    r"(?:echo|printf|print|die|warn|log\w*(?:\.\w+)?|console\.\w+|fmt\.(?:Print|Error)\w*|raise \w+|throw new \w+)"
    r"""[ (]+f?(?:"(?:[^"`$({]|\$?\{\w+\}|\$\w)*"|'[^'`({]*')[ );]*(?:>&2)?"""
)
_DECLARATION = re.compile(
    r"(?:public|protected|open|export|pub|extern|fun|func|def|function|interface|trait|enum|struct|attr_accessor)\s"
    r"(?!\s*(?:_|private))[^={;]{1,300}"
)


def by_syntax(path: str, text: str) -> Outline:
    """Raises Unparsable, also for a language that has no parser here."""
    language = _language(path, text)
    if language in ("py", "pyi"):
        outline = python_files.outline(text)
    elif language in data_files.LOADERS:
        outline = data_files.outline(language, text)
        outline.code = by_lines(path, text).code
    else:
        outline = tree_files.outline(language, text)
    outline.code = _statements("\n".join(outline.code))
    return outline


def by_lines(path: str, text: str) -> Outline:
    language = _language(path, text)
    if language in _SLASH_COMMENTS:
        comment = r"(?<![:\\])//.*|^[ \t]*(?:/\*|\*[ /]).*"
    else:
        comment = r"--.*" if language in ("sql", "lua") else r"(?:^|(?<=\s))#.*"
    outline = Outline(_statements(re.sub(f"({_QUOTED})|{comment}", r"\1", text, flags=re.M)))
    for line in outline.code:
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
    lines = (line.strip() for line in re.sub(r"\\\r?\n", " ", code).split("\n"))
    return [line for line in lines if line and not _MESSAGE.fullmatch(line)]
