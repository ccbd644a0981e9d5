"""`classify`."""

import sys
from collections.abc import Iterator
from typing import BinaryIO

import click

from anu_watcher.cli.settings import config_if_any
from anu_watcher.cli.terminal import BAD_INPUT, COULD_NOT_TELL, complain, json_option, say_json
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.findings_file import FindingEntry
from anu_watcher.model.paths import repo_path
from anu_watcher.model.reason import Reason
from anu_watcher.model.scope import Scope
from anu_watcher.model.validation import validate
from anu_watcher.model.verdict import Kind
from anu_watcher.system.files import MIB, parse_json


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
    from anu_watcher.reviewers.roster import Roster
    from anu_watcher.rules import secrets
    from anu_watcher.sources import second_opinion
    from anu_watcher.sources.classification import Classifier
    from anu_watcher.sources.cue_files import load_judge

    config = config_if_any() or Config()
    settings, scope = config.findings, Scope(expected=tuple(repo_path(glob, "--expected") for glob in expected))
    judge, roster, status = load_judge(settings), Roster(config.reviewers), 0
    for number, line in enumerate(_lines(file), 1):
        if not line.strip():
            continue
        where = f"line {number}"
        try:
            if len(line) > MIB:
                raise InputError("is longer than 1 MiB", where)
            if not isinstance(data := parse_json(line, where), dict):
                raise InputError("should be one JSON object; for a list, try `jq -c '.[]'`", where)
            note = validate(FindingEntry, data, where)
        except InputError as error:
            complain(error)
            status = BAD_INPUT
            continue
        finding = note.finding(note.id)
        _, reasons = Classifier(judge, roster, settings.max_fix_lines).classify(finding, scope, None)
        reasons += judge.path_reasons(note.path, scope)
        verdict: str = Kind.CHAIR_REQUIRED if reasons else Kind.EXPECTED_FILES_MICRO_FIX
        if settings.second_opinion and not reasons:
            try:
                verdict = (
                    Kind.CHAIR_REQUIRED
                    if (reasons := second_opinion.ask(settings, second_opinion.about_finding(finding)))
                    else verdict
                )
            except Unavailable as failure:
                verdict, reasons, status = "UNKNOWN", [Reason("second_opinion", str(failure))], status or COULD_NOT_TELL
        shown = secrets.mask_all([reason.shown() for reason in reasons])
        say_json({"id": note.id, "classification": verdict, "reasons": shown})
    sys.exit(status)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """The rest of an overlong line is skipped, never held in memory."""
    while line := file.readline(MIB + 1):
        yield line
        while len(line) > MIB and not line.endswith(b"\n"):
            line = file.readline(MIB + 1)
