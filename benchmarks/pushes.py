"""The diff judge's accuracy on labelled commits, and its speed.

COMMITS names a folder with `pushes.jsonl`, whose rows have a `source` (owner/name), a `commit` and a `label`.
REPOSITORIES names a folder that holds each source's git directory as `owner+name` or `owner+name/repo`.
"""

import json
import os
from pathlib import Path

from anu_watcher.model.config import FindingSettings
from anu_watcher.model.fix import FixContext
from anu_watcher.model.reason import Code, Concern, Reason
from anu_watcher.model.scope import Scope
from anu_watcher.sources.cue_files import load_judge
from anu_watcher.sources.edits import judge_fix
from anu_watcher.system.git import Git
from benchmarks.measure import medians, report
from tests.support.sandbox import Repo

BUDGET = 120  # as for an order of three findings
EVERY_FILE = Scope(expected=("**",))


def open_repository(repositories, source):
    folder = repositories / source.replace("/", "+")
    for git_dir in (folder / "repo", folder / ".git", folder):
        if (git_dir / "HEAD").is_file():
            return Git(git_dir, source)
    return None


def objections(git, judge, commit):
    """What Rule 2 says against a commit as an authorized fix, with its parent for the base."""
    [parent] = git.resolve(f"{commit}^")
    changes = git.changes(parent, commit, count_lines=True)
    judged = judge_fix(git, judge, changes, FixContext(start=parent, head=commit, fork_point=parent))
    reasons = list(judged.objections)
    for change in changes:
        reasons += judge.path_reasons(change.path, EVERY_FILE, comments_only=change.path in judged.comments_only)
    if judged.lines > BUDGET:
        reasons.append(Reason(Code.SCOPE, f"{judged.lines} source lines", concern=Concern.SIZE))
    return reasons


def share(name, outcomes):
    if outcomes:
        report(f"{name} ({sum(outcomes)} of {len(outcomes)})", 100 * sum(outcomes) / len(outcomes), unit="%")


def accuracy(judge, commits, repositories):
    rows = [json.loads(line) for line in (commits / "pushes.jsonl").read_text().splitlines()]
    verdicts = []
    for row in rows:
        git = open_repository(repositories, row["source"])
        if git and git.commit(row["commit"]):
            verdicts.append((row["label"], bool(objections(git, judge, row["commit"]))))
    if len(verdicts) < len(rows):
        print(f"  skipped {len(rows) - len(verdicts)} commits that REPOSITORIES does not hold")
    share("critical7 stopped", [stopped for label, stopped in verdicts if label == "critical7"])
    share("all chair pushes stopped", [stopped for label, stopped in verdicts if label != "micro"])
    share("micro passed", [not stopped for label, stopped in verdicts if label == "micro"])


def module(lines):
    function = "def part_{0}(items, limit={0}):\n    kept = [item for item in items if item < limit]\n"
    function += "    return sum(kept) + {0}\n\n\n"
    return "".join(function.format(number) for number in range(lines // 5))


def speed(judge, root, lines):
    repo = Repo(root, f"lines-{lines}", {"app.py": module(lines)})
    start = repo.head
    repo.commit({"app.py": module(lines).replace("sum(kept) + 7\n", "sum(kept) - 7\n")})
    git = Git(repo.folder / ".git", "app")
    changes = git.changes(start, repo.head, count_lines=True)
    context = FixContext(start, repo.head, start)
    ours, bare = medians(lambda: judge_fix(git, judge, changes, context), lambda: git.run("diff", start, context.head))
    report(f"judging one edit in {lines:,} lines, against git diff", ours, bare)


def run(root):
    judge = load_judge(FindingSettings())
    if "COMMITS" in os.environ and "REPOSITORIES" in os.environ:
        accuracy(judge, Path(os.environ["COMMITS"]), Path(os.environ["REPOSITORIES"]))
    else:
        print("  skipped accuracy: set COMMITS and REPOSITORIES")
    for lines in (250, 2_500, 25_000):
        speed(judge, root, lines)
