"""The log: one flat JSON object a line, or the same in words on a terminal."""

import logging
import sys
import time
from pathlib import Path

from loguru import logger

from anu_watcher.model.config import LOG_NAME
from anu_watcher.model.text import log_line, timestamp, to_json
from anu_watcher.rules import secrets

logger.remove()


def start(state_dir: Path | None, progress_only: bool = False) -> None:
    """With `progress_only`, stderr hears of nothing but a first fetch, and only if it is a terminal."""
    logger.remove()
    # Libraries would log URLs, tokens and all, and not as JSON. What matters reaches us as an exception.
    logging.disable()
    logging.captureWarnings(True)
    if not progress_only:
        layout = "{extra[words]}" if sys.stderr.isatty() else "{extra[json]}"
        logger.add(sys.stderr, format=layout, diagnose=False)
    elif sys.stderr.isatty():
        logger.add(sys.stderr, format="{extra[words]}", filter=lambda record: "first_fetch" in record["message"])
    if state_dir:
        logger.add(state_dir / LOG_NAME, format="{extra[json]}", diagnose=False, rotation="10 MB", retention=5)


def log(event: str, level: str = "info", **fields: str | float | None) -> None:
    entry = {"time": timestamp(time.time()), "level": level, "event": event, "task": None, "rule": None, "head": None}
    entry |= secrets.mask_all(fields)
    logger.bind(json=to_json(entry), words=log_line(entry)).log(level.upper(), event)
