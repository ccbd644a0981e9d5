"""`launch`."""

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from anu_watcher.agents import background, handover
from anu_watcher.agents.commands import find_program
from anu_watcher.agents.notes import NOTES
from anu_watcher.agents.order import Order
from anu_watcher.agents.queue import OrderQueue, remove_old_runs
from anu_watcher.agents.runner import Runner
from anu_watcher.cli.settings import required_config_file, required_folders
from anu_watcher.forges.github.token import Tokens
from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError
from anu_watcher.sources.settings import load_config
from anu_watcher.system.files import parse_json

_OWN_LOG = "launcher.log"


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, metavar="-- COMMAND...")
@click.option("--from-socket", is_flag=True, hidden=True, help="Be the agents' systemd unit.")
def launch(command: tuple[str, ...], from_socket: bool) -> None:
    """Start a coding agent on an order; this is a hook.

    It reads an envelope on standard input, and returns at once. COMMAND runs in the task's worktree when no other
    agent does, with the order as a prompt on its standard input. Its output is kept in memory/agent-runs/.

    \b
    Example, as a hook and by hand:
      command = ["anu-watcher", "launch", "--", "my-agent", "--some-flag"]
      anu-watcher launch -- my-agent --some-flag < envelope.json
    """
    if from_socket:
        _run_in_this_unit(handover.receive())
        return
    if not command:
        raise click.UsageError("Name the agent's command after `--`.")
    envelope = parse_json(sys.stdin.buffer.read(), "standard input")
    program = find_program(command[0], required_config_file())
    order = Order.from_envelope(envelope, [program, *command[1:]])
    if address := os.environ.get(handover.SOCKET_VARIABLE):
        handover.hand_over(order, address)
    else:
        _run_in_background(order)


def _run_in_background(order: Order) -> None:
    _refuse_foreign_worktree(order.worktree)
    Tokens()  # takes the watcher's out of the environment
    folders = required_folders()
    queue = _enqueue(folders, order)
    background.detach(partial(_serve, folders, required_config_file(), queue), queue.folder / _OWN_LOG)


def _run_in_this_unit(order: Order) -> None:
    folders = required_folders()
    queue = _enqueue(folders, order)
    with suppress(ConnectionError):  # the hook was killed, and the order stands all the same
        handover.acknowledge()
    background.release_streams(queue.folder / _OWN_LOG)
    _serve(folders, required_config_file(), queue)


def _refuse_foreign_worktree(worktree: str) -> None:
    """Under two accounts, a `run` from a shell must not start an agent with the watcher's power."""
    if os.path.exists(worktree) and os.stat(worktree).st_uid != os.geteuid():
        raise InputError("is another account's; only `anu-watcher install service --system` starts its agent", worktree)


def _enqueue(folders: Folders, order: Order) -> OrderQueue:
    notes = folders.folder(NOTES)
    notes.mkdir(parents=True, exist_ok=True)
    if not os.access(notes, os.W_OK | os.X_OK):
        raise InputError("cannot be written by the agents' account, so nobody would hear of an agent's exit", notes)
    queue = OrderQueue(folders, order.worktree)
    queue.add(order)
    return queue


def _serve(folders: Folders, config_file: Path, queue: OrderQueue) -> None:
    background.repeat_if_killed(Runner(folders, config_file, queue).run)
    remove_old_runs(folders, load_config(config_file).retention_seconds)
