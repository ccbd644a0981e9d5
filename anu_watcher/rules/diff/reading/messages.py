"""Tells text that is shown to people from text that is run, so that a command quoted in a message is no command."""

import re

from anu_watcher.rules.diff.reading.tokens import STRING

_SPEAKER = (
    r"(?:echo|writeln|e?print(?:f|ln)?|puts|die|warn(?:ing)?|abort|panic|bail|anyhow|raise(?: \w+)?|throw new \w+"
    r"|(?:\w+\.)*_?(?i:s?log(?:ger|ging)?)(?:[_.:]+\w+|[A-Z]\w+)?|(?:console|click|typer|tracing|Console|System\.(?:out|err))[.:]+\w+"
    r"|fmt\.(?:F?[pP]rint|Error)\w*|errors\.New|\w*(?:Error|Exception))"
)
_IN_A_MESSAGE_CALL = re.compile(rf"\b{_SPEAKER}!?[ (](?:\w*[fF]ormat!?\()?[^()|;&]*$")
_NAMED_AS_TEXT = re.compile(
    r"(?i)(?:help|hint|usage|description|message|msg|reason|title|label)\W{0,2} ?[=:] ?\(? ?f?$"
)
_SENTENCE = re.compile(r"r?\W{1,8}[A-Z][a-z]+:? (?:[a-z]+,? ){2}")
_FEEDS_A_PROGRAM = re.compile(r"\s*(?:\|(?!\|)|>>?\s*[^&\s])")
_INSERTED = re.compile(r"\$\([^)]{0,200}\)|[$#]?\{[^{}]{1,80}\}|\$\w+")
_ONLY_SPEAKS = re.compile(rf"(?!raise|throw|die|abort|panic|bail){_SPEAKER}!?[ (][^|&>]*(?:>&2)?$")
_PROSE = re.compile(r"(?:\b[A-Za-z]+[,.:;]? ){4}")
_QUERY = re.compile(r"\b(?:SELECT|DELETE FROM|UPDATE|WHERE|GRANT)\b")
_STRING = re.compile(STRING)


def without_messages(text: str) -> str:
    """The statement with each message emptied of all but the values and commands that are inserted in it."""

    def emptied(string: re.Match[str]) -> str:
        return _inserted(string) if _is_message(string) else string[0]

    return _STRING.sub(emptied, text)


def without_prose(text: str) -> str:
    """The text with each string of several plain words emptied. A query's words are not plain."""

    def emptied(string: re.Match[str]) -> str:
        is_prose = _PROSE.search(string[0]) and not _QUERY.search(string[0])
        return '""' if is_prose else string[0]

    return _STRING.sub(emptied, text)


def without_strings(text: str) -> str:
    return _STRING.sub(_inserted, text)


def only_speaks(code: str) -> bool:
    """Whether the statement does nothing but print or log."""
    return bool(_ONLY_SPEAKS.match(code))


def _inserted(string: re.Match[str]) -> str:
    return '"' + "".join(f" {value}" for value in _INSERTED.findall(string[0])) + '"'


def _is_message(string: re.Match[str]) -> bool:
    text = string.string
    if _FEEDS_A_PROGRAM.match(text, string.end()):
        return False
    if _SENTENCE.match(string[0]):
        return True
    before = text[max(0, string.start() - 200) : string.start()]
    return bool(_NAMED_AS_TEXT.search(before[-24:]) or _IN_A_MESSAGE_CALL.search(_STRING.sub("", before)))
