"""`run`."""

import sys
from functools import partial

import click

from anu_watcher.cli.settings import required_config_file
from anu_watcher.cli.terminal import COULD_NOT_TELL, json_option, say, say_folded, say_json
from anu_watcher.model.config import Config
from anu_watcher.model.delivery import FILES
from anu_watcher.sources.settings import load_config


@click.command()
@click.option("--once", is_flag=True, help="One pass and its deliveries. Exit 3 if a source could not be read.")
@click.option("--dry-run", is_flag=True, help="Show what one pass would do, and change nothing.")
@json_option
def run(once: bool, dry_run: bool, as_json: bool) -> None:
    """Run the daemon. SIGHUP reloads its config, and SIGTERM stops it.

    \b
    Examples:
      anu-watcher run
      anu-watcher run --dry-run
    """
    from anu_watcher.daemon import running
    from anu_watcher.system import log

    reread = partial(load_config, required_config_file())
    config = reread()
    if dry_run:
        log.start(None, progress_only=True)
        sys.exit(0 if _rehearse(config, as_json) else COULD_NOT_TELL)
    with running.sole_judge(config):
        log.start(config.state_dir)
        if not once:
            running.serve(config, reread)
        elif not running.once_through(config):
            sys.exit(COULD_NOT_TELL)


def _rehearse(config: Config, as_json: bool) -> bool:
    from anu_watcher.daemon import once, running

    with running.rehearsal(config) as engine:
        could_tell = once.judge_all(engine)
        files = [delivery.payload for delivery in engine.world.outbox.waiting(FILES)]
        unknown = {task: view["unknown"] for task, view in engine.world.records.views().items() if view["unknown"]}
    markers = [file["content"] for file in files if file["folder"] == "events"]
    envelopes = [file["content"] for file in files if file["folder"] == "envelopes"]
    if as_json:
        say_json({"markers": markers, "envelopes": envelopes, "unknown": unknown})
        return could_tell
    for marker in markers:
        say_folded(f"{marker['task_id']}: would mark {marker['kind']}: {marker['summary']}")
    for envelope in envelopes:
        say_folded(f"{envelope['task_id']}: would send the {envelope['to']} an envelope")
    for task, cause in unknown.items():
        say_folded(f"{task}: unknown: {cause}", fg="yellow")
    say("Nothing was changed." if markers or envelopes or unknown else "Nothing would happen.")
    return could_tell
