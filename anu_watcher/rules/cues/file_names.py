"""The files that a comment names."""

import posixpath
import re

_FILE_NAME = re.compile(
    r"(?<![\w./-])[\w./-]{1,120}\.(?:py|sh|[cm]?[jt]sx?|go|rs|java|kts?|rb|php|cs|cpp|hpp|swift|dart|vue|svelte|json|toml"
    r"|ya?ml|md|sql|s?css|html|xml|gradle|txt|lock|ini|cfg|proto|prisma|tf)(?![\w(])|\b(?:Dockerfile|Makefile|README)\b",
    re.ASCII,
)
# Most text names no file, and this is the quicker way to see it.
_MAY_NAME_A_FILE = re.compile(r"\.[a-z]|Dockerfile|Makefile|README")
_NOT_A_FILE = re.compile(
    r"(?i)(?:node|next|nuxt|vue|react|three|express|chart|d3|nest)\.js|(?:res|req|resp|response|request)\.json"
)


def other_files(text: str, own_path: str) -> list[str]:
    """Each name or path in the text, as written, that is not the commented file's."""
    if not _MAY_NAME_A_FILE.search(text):
        return []
    names = dict.fromkeys(_FILE_NAME.findall(text))
    return [name for name in names if not _is_own(name, own_path) and not _NOT_A_FILE.fullmatch(name)]


def as_words(text: str, own_path: str) -> str:
    """The text with `ownfile` or `otherfile` in place of each file's name."""

    def word(match: re.Match[str]) -> str:
        if _is_own(match[0], own_path):
            return " ownfile "
        if _NOT_A_FILE.fullmatch(match[0]):
            return match[0]
        return " otherfile "

    return _FILE_NAME.sub(word, text) if _MAY_NAME_A_FILE.search(text) else text


def _is_own(name: str, own_path: str) -> bool:
    own_name = posixpath.basename(own_path)
    own_stem = own_name.partition(".")[0]
    return posixpath.basename(name) in (own_name, own_stem)
