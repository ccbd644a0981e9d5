"""`classify`."""

import sys
from collections.abc import Iterator
from typing import BinaryIO

import click

from anu_watcher.cli.settings import config_if_any
from anu_watcher.cli.terminal import BAD_INPUT, COULD_NOT_TELL, complain, json_option, say_json
from anu_watcher.model.config import Config, FindingSettings
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.model.findings_file import FindingEntry
from anu_watcher.model.paths import repo_path
from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.scope import Scope
from anu_watcher.model.validation import validate
from anu_watcher.model.verdict import Kind
from anu_watcher.system.files import MIB, parse_json

UNKNOWN = "UNKNOWN"


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--expected", multiple=True, required=True, metavar="GLOB", help="The task's files. May be repeated.")
@json_option
def classify(file: BinaryIO, expected: tuple[str, ...], as_json: bool) -> None:
    """Apply Rule 1 to findings, given and printed as JSON Lines.

    Each line is {id, path, body}, with optional line, severity and reviewer. A bad line is reported on stderr by its
    number, the others are still classified, and the exit status is then 2.

    \b
    Example:
      anu-watcher classify findings.jsonl --expected 'src/**' --expected README.md
    """
    from anu_watcher.rules import secrets
    from anu_watcher.sources.classification import Classifier

    config = config_if_any() or Config()
    globs = [repo_path(glob, "--expected") for glob in expected]
    scope = Scope(expected=(*globs, *config.findings.always_expected))
    classifier = Classifier.of(config)
    status = 0
    for number, line in _numbered_lines(file):
        try:
            finding = _parse(line, f"line {number}")
        except InputError as error:
            complain(error)
            status = BAD_INPUT
            continue
        verdict, reasons = _verdict(finding, classifier.all_reasons(finding, scope), config.findings)
        if verdict == UNKNOWN and status != BAD_INPUT:
            status = COULD_NOT_TELL
        shown = secrets.mask_all([reason.shown() for reason in reasons])
        say_json({"id": finding.id, "classification": verdict, "reasons": shown})
    sys.exit(status)


def _verdict(finding: Finding, reasons: list[Reason], settings: FindingSettings) -> tuple[str, list[Reason]]:
    """The classification and its reasons, once any second opinion has seen a micro-fix."""
    if settings.second_opinion and not reasons:
        from anu_watcher.sources import second_opinion

        try:
            reasons = second_opinion.ask(settings, second_opinion.about_finding(finding))
        except Unavailable as failure:
            return UNKNOWN, [Reason(Code.SECOND_OPINION, str(failure))]
    if reasons:
        return Kind.CHAIR_REQUIRED, reasons
    return Kind.EXPECTED_FILES_MICRO_FIX, []


def _parse(line: bytes, where: str) -> Finding:
    if len(line) > MIB:
        raise InputError("is longer than 1 MiB", where)
    data = parse_json(line, where)
    if not isinstance(data, dict):
        raise InputError("should be one JSON object; for a list, try `jq -c '.[]'`", where)
    entry = validate(FindingEntry, data, where)
    return entry.finding(entry.id)


def _numbered_lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank. The rest of an overlong line is skipped, never held in memory."""
    number = 0
    while line := file.readline(MIB + 1):
        number += 1
        if line.strip():
            yield number, line
        while len(line) > MIB and not line.endswith(b"\n"):
            line = file.readline(MIB + 1)
