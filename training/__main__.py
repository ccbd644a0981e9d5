"""`make train DATA=labelled.jsonl`: fits the scorer to those real findings and the model-written ones."""

import argparse
import json
from pathlib import Path

from anu_watcher.model.errors import InputError
from anu_watcher.sources.cue_files import WEIGHTS
from training.examples import as_read, real_examples, shipped_cue_files, written_examples
from training.fit import fit

parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
parser.add_argument("data", type=Path, help="real labelled findings, as docs/classifier.md describes")
data = parser.parse_args().data
try:
    weights = fit(as_read(real_examples(data) + written_examples(), shipped_cue_files()))
except (InputError, OSError) as error:
    parser.error(str(error))
WEIGHTS.write_text(json.dumps(weights, ensure_ascii=False, indent=0, separators=(",", ":")) + "\n")
