"""Importing this loads the whole program, with all that it would otherwise load on first use."""

import gc
import importlib
import pkgutil

import anu_watcher
from anu_watcher.decide.state import ChainState
from anu_watcher.model.callback import Callback
from anu_watcher.model.config import Config, FindingSettings
from anu_watcher.model.findings_file import FindingEntry
from anu_watcher.model.handoff import Handoff
from anu_watcher.model.validation import adapter
from anu_watcher.model.watch import Watch
from anu_watcher.rules import secrets
from anu_watcher.rules.diff.topics import topics
from anu_watcher.rules.head.state import Intent
from anu_watcher.rules.location.state import LastCallback
from anu_watcher.sources.cue_files import load_judge

_LIBRARIES = (
    "_strptime",
    "apscheduler.triggers.date",
    "apscheduler.triggers.interval",
    "difflib",
    "filelock",
    "getpass",
    "httpcore",
    "wcmatch.glob",
)
_MODELS = (Callback, ChainState, Config, Handoff, LastCallback, Watch, list[Intent], tuple[FindingEntry, ...])

for module in pkgutil.walk_packages(anu_watcher.__path__, "anu_watcher."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
for library in _LIBRARIES:
    importlib.import_module(library)
for model in _MODELS:
    adapter(model)
secrets.scanner()
load_judge(FindingSettings())
topics("anything")  # compiles its patterns
gc.freeze()  # a collection in a fork would copy every page
