"""One row a chain, typed reasons, and decisions that are kept with their evidence.

It works on plain JSON, and imports no model, so that a later change of the models cannot change it.
"""

import json
import re
from collections import defaultdict
from typing import Any

from anu_watcher.store.database import Database, encode

Json = dict[str, Any]

_STATEMENTS = (
    "CREATE TABLE chains (id TEXT PRIMARY KEY, key TEXT NOT NULL, revision TEXT NOT NULL, state TEXT NOT NULL)",
    "CREATE TABLE opinions (chain TEXT, subject TEXT, reasons TEXT NOT NULL, PRIMARY KEY (chain, subject))",
    "CREATE TABLE questions (task_id TEXT NOT NULL, at REAL NOT NULL, number INTEGER NOT NULL)",
    "ALTER TABLE tasks RENAME COLUMN memory TO chain",
    "ALTER TABLE decisions ADD COLUMN progress INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX decisions_by_progress ON decisions (progress, task_id)",
    "INSERT INTO meta SELECT 'first_start', 1 FROM meta WHERE key = 'in_use'",
    "CREATE INDEX decisions_of_task ON decisions (task_id)",
)

# Schema 1 told a reason's concern only in its sentence.
_CONCERNS = (
    (r"protected path:", "protected_path"),
    (r"NET_NEW: .* is a file for secrets$", "secret_file"),
    (r"NET_NEW: .* (?:starts to use|brings in) (\w+)$", None),
    (r"a new dependency", "new_dependency"),
    (r"\d+ changed lines", "size"),
    (r"(?:NET_NEW )?([a-z][a-z0-9 ]*): (?:adds |removes )?“", None),
)


def migrate(database: Database) -> None:
    rows = database.rows
    tasks = rows("SELECT task_id, view, callback, intents, memory FROM tasks")
    for statement in _STATEMENTS:
        rows(statement)
    conditions = _migrate_conditions(database)

    # Every task held a copy of its chain's memory. Equal copies are one chain, and the highest revision is the truth.
    members: dict[str, list[str]] = defaultdict(list)
    callbacks = {task: json.loads(callback) for task, _, callback, _, _ in tasks if callback}
    for task, view, _, intents, memory in tasks:
        new_view = json.loads(view) | {"title": None, "waits": [], "proofs": []}
        last = callbacks.get(task)
        if last and not last["accepted"]:
            last["sent_back"] = ""  # the collector has its answer already
        new_intents = intents and [_intent(step) for step in json.loads(intents)]
        sql = "UPDATE tasks SET view = ?, callback = ?, intents = ?, chain = NULL WHERE task_id = ?"
        rows(sql, encode(new_view), encode(last), encode(new_intents or None), task)
        if memory:
            members[memory].append(task)

    for number, text in enumerate(sorted(members, key=lambda each: json.loads(each)["revision"])):
        ids = members[text]
        own_conditions = [each for task in ids for each in conditions[task]]
        state = _state(json.loads(text), own_conditions, [callbacks[task] for task in ids if task in callbacks])
        rows("INSERT INTO chains VALUES (?, ?, '', ?)", str(number), state["key"], encode(state))
        for task in ids:
            rows("UPDATE tasks SET chain = ? WHERE task_id = ?", str(number), task)
    _migrate_decisions(database, conditions)


def _migrate_conditions(database: Database) -> dict[str, list[Json]]:
    """A finding's condition now lists the concerns that the chair saw. Returns them all, by task."""
    by_task: dict[str, list[Json]] = defaultdict(list)
    for number, task, data in database.rows("SELECT rowid, task_id, data FROM conditions"):
        condition = json.loads(data)
        marker = condition["now"]
        if condition["topic"] == "FINDINGS" and marker["kind"] == "CHAIR_REQUIRED":
            condition["parts"] = [_label(reason) for reason in marker["reasons"]]
        if condition["topic"] == "INPUT":
            condition["told"] = ["chair"]  # by its own alert, or by that of a file with the same fault
        database.rows("UPDATE conditions SET data = ? WHERE rowid = ?", encode(condition), number)
        by_task[task].append(condition)
    return by_task


def _migrate_decisions(database: Database, conditions: dict[str, list[Json]]) -> None:
    """Those that no pass had taken in yet. Each gets the condition that it names as its evidence."""
    for number, task, data in database.rows("SELECT number, task_id, data FROM decisions"):
        old = json.loads(data)
        new = {name: old[name] for name in ("task_id", "action", "by", "at", "summary", "subject")}
        if old["action"] in ("approve_finding", "dismiss"):
            everywhere = (each for found in conditions.values() for each in found if each["topic"] == "LOCATION")
            named = (
                each for each in (*conditions[task], *everywhere) if old["subject"] in (each["subject"], each["key"])
            )
            new |= {"action": old["action"].removesuffix("_finding"), "subject": "", "evidence": next(named, None)}
        database.rows("UPDATE decisions SET data = ? WHERE number = ?", encode(new), number)


def _state(memory: Json, conditions: list[Json], callbacks: list[Json]) -> Json:
    steps = memory["steps"]
    cases = {key: _case(case) for key, case in memory["cases"].items()}
    waiting_since = dict(memory["waiting_since"])
    newest = max(callbacks, key=lambda last: last["received"]["written_at"], default=None)
    return {
        "key": memory["branch"],
        "pull": {
            "lookup": memory["pr_lookup"],
            "id": memory["pr_id"],
            "last_head": memory["last_head"],
            "closed": memory["closed"],
            "posted": memory["posted"],
        },
        "terms": {"by_task": memory["terms"], "granted": memory["granted"]},
        "rounds": _rounds(memory, cases, conditions),
        "findings": {"cases": cases},
        "head": {
            "steps": [_step(step) for step in steps],
            "was_pushed": memory["head_was_pushed"],
            "base_branch": memory["base_branch"],
            "approved_heads": memory["approved_heads"],
            "admitted": sorted({path for step in steps for path in step["admits"]}),
            "asked_for_pushers_at": waiting_since.pop("pushers", None),
        },
        "outage_since": waiting_since.pop("source", None),
        "readiness": {
            "file_reviews": memory["file_reviews"],
            "waiting_since": waiting_since,
            # What is over is not opened again.
            "delivered_callback": newest["received"]["id"] if newest and memory["closed"] else None,
        },
        "dismissed": {key: _dismissal(key, parts) for key, parts in memory["dismissed"].items()},
        "rulings": memory["rulings"],
    }


def _rounds(memory: Json, cases: dict[str, Json], conditions: list[Json]) -> Json:
    rounds = memory["rounds"]
    refusal_keys = [*(each["key"] for each in conditions), *memory["dismissed"]]
    has_refusal = any("HEAD_ADVANCE_UNAUTHORIZED" in key for key in refusal_keys)
    return {
        "used": rounds["used"],
        "revoked": rounds["revoked"],
        "current": _round(rounds["current"]),
        "paid_heads": [rounds["current"]["start"]] if rounds["current"] else [],
        "ordered": [_ordered(case) for case in cases.values() if case["ordered_under"]],
        "sent_back": "none" if has_refusal else None,  # so that it stays with the chair
    }


def _round(old: Json | None) -> Json | None:
    if not old:
        return None
    kept = {name: old[name] for name in ("authorization", "start", "budget", "answered", "refused")}
    return kept | {"spent": old["budget"] if old["answered"] else 0}  # at the limit, the lines are counted afresh


def _ordered(case: Json) -> Json:
    finding = case["finding"]
    pairs = (label.split(" ", 1) for label in case["approved"] or ())
    waivers = [{"code": code, "concern": concern, "path": finding["path"]} for code, concern in pairs]
    spot = {"path": finding["path"], "lines": finding["lines"]}
    return {"key": finding["key"], "spot": spot, "waivers": waivers, "pushed": case["file_touched"]}


def _case(old: Json) -> Json:
    kept = ("finding", "version", "vetted", "out_of_rounds", "dismissed", "ordered_under", "addressed", "gone")
    approved = old["approved"]
    was_over = approved is not None and old["finding"]["resolved"] and not old["needs_push"]
    return {name: old[name] for name in kept} | {
        "reasons": [_reason(reason) for reason in old["reasons"]],
        "approved": None if approved is None else _approved_labels(approved, old["reasons"]),
        "counts_from": old["approved_at"],
        "was_ordered": bool(old["ordered_under"]),
        "file_touched": old["addressed"] or was_over,
    }


def _approved_labels(codes: list[str], reasons: list[Json]) -> list[str]:
    """An approval named codes. It covered the case's own reasons, and those of its path, which were not stored."""
    of_path = {"outside_expected_files": "", "critical7": "protected_path", "credential": "secret_file"}
    labels = {_label(reason) for reason in reasons if reason["code"] in codes}
    return sorted(labels | {f"{code} {concern}" for code, concern in of_path.items() if code in codes})


def _reason(old: Json) -> Json:
    tier = re.match("BLOCKING|NET_NEW", old["detail"])
    return old | {"concern": _concern(old["detail"]), "tier": tier and tier[0]}


def _label(reason: Json) -> str:
    return f"{reason['code']} {_concern(reason['detail'])}"


def _concern(detail: str) -> str:
    for pattern, concern in _CONCERNS:
        if found := re.match(pattern, detail):
            return concern or found[1].replace(" ", "_")
    return ""


def _step(old: Json) -> Json:
    return {name: old[name] for name in ("task_id", "old", "new", "at", "authority")} | {
        "carries_review": old["forward"]
    }


def _intent(step: Json) -> Json:
    advance = {name: step[name] for name in ("authority", "by", "opens_round", "admits")}
    answered = step["round"] and step["round"] | {"answered": True}
    advance |= {"to": step["new"], "carries_review": step["forward"], "round": _round(answered)}
    return {"task_id": step["task_id"], "at": step["at"], "advance": advance}


def _dismissal(key: str, parts: list[str]) -> Json:
    """A dismissed push had its head among the parts."""
    heads = [part for part in parts if key.startswith("HEAD ") and re.fullmatch("[0-9a-f]{40,64}", part)]
    return {"parts": [part for part in parts if part not in heads], "head": heads[-1] if heads else None}
