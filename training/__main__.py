"""`make train`."""

import json

from anu_watcher.sources.cue_files import WEIGHTS
from training.fit import fit

WEIGHTS.write_text(json.dumps(fit(), ensure_ascii=False, indent=0, separators=(",", ":")) + "\n")
