"""`schema`."""

from typing import Any

import click

from anu_watcher.model.agent_note import AgentNote
from anu_watcher.model.callback import NULLABLE_FIELDS, Callback, Location
from anu_watcher.model.config import Config
from anu_watcher.model.findings_file import FindingEntry, Review
from anu_watcher.model.handoff import Handoff
from anu_watcher.model.messages import Envelope, Marker
from anu_watcher.model.text import to_json
from anu_watcher.model.validation import adapter

_MODELS = {
    "handoff": Handoff,
    "findings": list[FindingEntry] | Review,
    "callback": Callback,
    "agent-note": AgentNote,
    "marker": Marker,
    "envelope": Envelope,
    "config": Config,
}


@click.command()
@click.argument("name", type=click.Choice(list(_MODELS)))
@click.option("--json", is_flag=True, expose_value=False, help="It always is.")
def schema(name: str) -> None:
    """Print the JSON Schema of one of the watcher's files.

    \b
    Example:
      anu-watcher schema handoff
    """
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    document = adapter(_MODELS[name]).json_schema()
    if name == "config":
        del document["properties"]["file"]
    if name == "envelope":
        _add_location(document)
    click.echo(to_json(dialect | document, indent=2))


def _add_location(envelope: dict[str, Any]) -> None:
    """Unlike a callback, an envelope has all eleven fields, and only a document or the head can be null."""
    for name, field in adapter(Location).json_schema()["properties"].items():
        may_be_null = name in (*NULLABLE_FIELDS, "git_head")
        kind = {"anyOf": field["anyOf"]} if may_be_null else field["anyOf"][0]
        envelope["properties"][name] = kind | {"title": field["title"]}
        envelope["required"].append(name)
