"""Who said what on a pull request, and how its checks stand."""

from dataclasses import replace

from anu_watcher.forges.github.api import Json
from anu_watcher.forges.github.reader import CHECKS_UNREADABLE
from anu_watcher.forges.github.write_back import STATUS_CONTEXT
from anu_watcher.model.config import account
from anu_watcher.model.finding import Finding
from anu_watcher.model.pull import Checks, FailedCheck, Notice, Pull, Review
from anu_watcher.model.text import digest, nfc, shell_word
from anu_watcher.reviewers.review_body import embedded_findings, notice
from anu_watcher.reviewers.roster import Reviewer, Roster

_RESOLVE = "gh api graphql -f query='mutation($id:ID!){resolveReviewThread(input:{threadId:$id}){thread{id}}}' -f id="


def with_conversation(pull: Pull, node: Json, roster: Roster) -> Pull:
    def reviewer_of(post: Json, role: str = "author") -> Reviewer | None:
        who = post[role] or {}
        return roster.trusted(who.get("__typename", ""), who.get("databaseId"))

    def edited_by(post: Json) -> str | None:
        """Anyone with write access can edit a bot's comment, and the author stays the bot."""
        if not (post["lastEditedAt"] or post["editor"]) or reviewer_of(post, "editor") == reviewer_of(post):
            return None
        return str((post["editor"] or {}).get("login", "a deleted account"))

    findings, others, reviews, notices = [], [], [], []
    for thread in node["reviewThreads"]["nodes"]:
        # A finding is a thread: replies, the agent's own among them, are not new work.
        first = ((thread["comments"] or {}).get("nodes") or [None])[0]
        if first and first["state"] == "PENDING":
            continue
        if not first or not (reviewer := reviewer_of(first)):
            if not thread["isResolved"]:
                author = _name(first and first["author"])
                body, url = (first["body"], first["url"]) if first else ("", None)
                others.append(Finding(thread["id"], thread["id"], "thread", author, thread["path"], body, url=url))
            continue
        commit = (first["originalCommit"] or {}).get("oid")
        reviews += [Review(reviewer.login, commit)] if commit else []
        findings.append(
            Finding(
                key=thread["id"],
                id=thread["id"],
                origin="thread",
                reviewer=reviewer.login,
                path=thread["path"],
                body=nfc(first["body"]),
                lines=_lines(thread),
                commit=commit,
                resolved=thread["isResolved"],
                resolved_by=thread["resolvedBy"] and account(thread["resolvedBy"]["login"]),
                edited_by=edited_by(first),
                url=first["url"],
                resolve_command=_RESOLVE + shell_word(thread["id"]),
            )
        )
    for review in node["reviews"]["nodes"]:
        # A bot's reply in a thread arrives as a review with no body.
        if not (reviewer := reviewer_of(review)) or review["state"] == "PENDING" or not review["body"].strip():
            continue
        commit = (review["commit"] or {}).get("oid")
        if said := notice(review["body"]):
            notices.append(Notice(reviewer.login, said))
        elif commit and review["state"] != "DISMISSED" and not edited_by(review):
            reviews.append(Review(reviewer.login, commit))
        places: list[object] = []
        for path, lines, text in embedded_findings(review["body"]):
            places.append((path, lines))
            key = f"{review['id']}:{digest(path, lines, places.count((path, lines)))[:8]}"
            found = Finding(key, key, "review_body", reviewer.login, path, nfc(text), lines, commit)
            findings.append(replace(found, edited_by=edited_by(review), url=review["url"]))
    for comment in filter(None, (node["comments"] or {}).get("nodes") or []):
        if (reviewer := reviewer_of(comment)) and (said := notice(comment["body"])):
            notices.append(Notice(reviewer.login, said))
    return replace(
        pull,
        checks=_checks(node, pull.head),
        findings=tuple(findings),
        other_threads=tuple(others),
        reviews=tuple(dict.fromkeys(reviews)),
        askable_reviewers=tuple(sorted({review.reviewer for review in reviews})),
        notices=tuple(notices[-1:]),
    )


def _name(author: Json | None) -> str:
    if author and author["__typename"] == "Bot":
        return f"{author['login']}[bot] (id {author['databaseId']})"  # what [[reviewers]] needs, to trust it
    return str(author["login"]) if author else "a deleted account"


def _lines(thread: Json) -> tuple[int, int] | None:
    last = thread["originalLine"] or thread["line"]
    if not last or thread["subjectType"] == "FILE" or thread["diffSide"] == "LEFT":
        return None
    return min(thread["originalStartLine"] or last, last), last


def _checks(node: Json, head: str) -> Checks:
    if node.get(CHECKS_UNREADABLE):
        return Checks(readable=False)
    if not (rollup := node["statusCheckRollup"]):
        return Checks()
    if (rollup["commit"] or {}).get("oid") != head:
        return Checks(pending=("checks",))
    states = {rollup["state"]}
    if "contexts" in rollup:  # our own status is part of the rollup, and is no evidence
        others = (each for each in rollup["contexts"]["nodes"] if each.get("context", "").lower() != STATUS_CONTEXT)
        states = {each.get("state") or each["conclusion"] or "PENDING" for each in others}
    if states - {"SUCCESS", "NEUTRAL", "SKIPPED", "PENDING", "EXPECTED"}:
        return Checks(failed=(FailedCheck("checks"),))
    return Checks(pending=("checks",)) if states & {"PENDING", "EXPECTED"} else Checks(passed=len(states))
