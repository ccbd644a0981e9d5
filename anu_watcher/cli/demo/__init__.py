"""`demo`."""

from pathlib import Path

import click


@click.command()
def demo() -> None:
    """Watch a real daemon handle a PR, in a temporary folder.

    It needs no config, token or network.

    \b
    Example:
      anu-watcher demo
    """
    from tempfile import TemporaryDirectory

    from anu_watcher.cli.demo.stage import Stage
    from anu_watcher.cli.demo.story import tell

    with TemporaryDirectory(prefix="anu-watcher-demo-") as folder, Stage(Path(folder).resolve()) as stage:
        tell(stage)
