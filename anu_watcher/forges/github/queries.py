"""The GraphQL that we send. Each query costs one point."""

from typing import NamedTuple

CONNECTIONS_A_POINT = 149.5  # GitHub prices a query by its connections, in rounded hundreds
MOST_IDS = 100
COPILOT_SEVERITY = "copilotCodeReviewSeverity"  # Enterprise Server lacks this field

_COST = "rateLimit { cost }"
_PAGE = "totalCount pageInfo { hasNextPage endCursor }"
_WHO = "{ __typename login ... on Bot { databaseId } }"
_POST = f"id url body createdAt lastEditedAt author {_WHO} editor {_WHO}"
_CANDIDATE = "id state headRefOid isCrossRepository headRepository { nameWithOwner }"
_NEWEST_FIRST = "orderBy: {field: CREATED_AT, direction: DESC}"


class Connection(NamedTuple):
    """A list that may run to several pages."""

    owner: str  # the type of the node that it belongs to
    path: tuple[str, ...]
    fields: str
    first_page_size: int = 100

    def first_page(self, totals: str = "") -> str:
        return f"{self.path[-1]}(first: {self.first_page_size}) {{ {totals} {_PAGE} nodes {{ {self.fields} }} }}"

    def next_page(self) -> str:
        selection = f"{self.path[-1]}(first: 100, after: $after) {{ {_PAGE} nodes {{ {self.fields} }} }}"
        for parent in reversed(self.path[:-1]):
            selection = f"{parent} {{ {selection} }}"
        if self.owner == "PullRequest":
            selection = f"headRefOid {selection}"
        node = f"node(id: $id) {{ ... on {self.owner} {{ {selection} }} }}"
        return f"query Page($id: ID!, $after: String) {{ {_COST} {node} }}"


THREAD_FLAGS = Connection("PullRequest", ("reviewThreads",), "id isResolved")
THREAD_POSTS = Connection(
    "PullRequestReviewThread",
    ("comments",),
    f"{_POST} state originalCommit {{ oid }} pullRequestReview {{ id }} {COPILOT_SEVERITY}",
    first_page_size=20,
)
THREADS = Connection(
    "PullRequest",
    ("reviewThreads",),
    f"""id isResolved resolvedBy {{ login }} path subjectType diffSide line originalLine originalStartLine
    {THREAD_POSTS.first_page()}""",
)
REVIEWS = Connection("PullRequest", ("reviews",), f"{_POST} state submittedAt commit {{ oid }}")
COMMENTS = Connection("PullRequest", ("comments",), _POST)
REVIEW_REQUESTS = Connection(
    "PullRequest", ("reviewRequests",), "requestedReviewer { __typename ... on Bot { databaseId } }"
)
CHECKS = Connection(
    "PullRequest",
    ("statusCheckRollup", "contexts"),
    f"""__typename
    ... on CheckRun {{
      id name title status conclusion startedAt completedAt detailsUrl permalink
      checkSuite {{ id app {{ slug }} workflowRun {{ event workflow {{ id }} }} }}
    }}
    ... on StatusContext {{ context state description targetUrl createdAt creator {_WHO} }}""",
)
BRANCH_RULES = Connection(
    "PullRequest",
    ("baseRef", "rules"),
    "type parameters { ... on RequiredStatusChecksParameters { requiredStatusChecks { context } } }",
)

# What a sweep compares. Resolving a thread and finishing a check both leave `updatedAt` alone.
_MARKED = """id state isDraft title updatedAt totalCommentsCount reviewDecision
  headRefOid headRef { target { oid } } baseRefName mergeQueueEntry { headCommit { oid } }"""
_CHECK_COUNTS = "checkRunCountsByState { state count } statusContextCountsByState { state count }"

DETAIL = f"""query Detail($id: ID!) {{ {_COST} node(id: $id) {{ ... on PullRequest {{
  {_MARKED} number url headRefName isCrossRepository
  body createdAt lastEditedAt editor {_WHO}
  repository {{ nameWithOwner url defaultBranchRef {{ name }} }}
  headRepository {{ nameWithOwner }}
  baseRef {{
    target {{ oid }}
    refUpdateRule {{ pattern allowsDeletions requiredStatusCheckContexts }}
    {BRANCH_RULES.first_page()}
    associatedPullRequests(first: 20, {_NEWEST_FIRST}) {{ nodes {{ id number state isCrossRepository }} }}
  }}
  statusCheckRollup {{ state commit {{ oid }} {CHECKS.first_page(_CHECK_COUNTS)} }}
  {THREADS.first_page()}
  {REVIEWS.first_page()}
  {COMMENTS.first_page()}
  {REVIEW_REQUESTS.first_page()}
}} }} }}"""

CHECK_OUTPUT = f"""query CheckOutput($ids: [ID!]!) {{ {_COST} nodes(ids: $ids) {{ ... on CheckRun {{
  id summary
  annotations(first: 50) {{ nodes {{ annotationLevel path message location {{ start {{ line }} }} }} }}
}} }} }}"""


def poll(linked_lists: int, counts_checks: bool) -> str:
    """It has a connection for each pull request in `$ids`, and another for each in `$counted`, whose checks it counts.

    It also reads the comments and parents in `$linked0`, `$linked1` and so on, which costs nothing more.
    """
    pull = f"{_MARKED} baseRef {{ target {{ oid }} }} statusCheckRollup {{ state commit {{ oid }} }}"
    selections = {"ids": f"... on PullRequest {{ {pull} {THREAD_FLAGS.first_page()} }}"}
    if counts_checks:
        counts = f"statusCheckRollup {{ contexts(first: 1) {{ {_CHECK_COUNTS} }} }}"
        selections["counted"] = f"... on PullRequest {{ {counts} }}"
    for index in range(linked_lists):
        selections[f"linked{index}"] = "... on IssueComment { lastEditedAt } ... on PullRequest { state }"
    declared = ", ".join(f"${name}: [ID!]!" for name in selections)
    fields = " ".join(f"{name}: nodes(ids: ${name}) {{ {selection} }}" for name, selection in selections.items())
    return f"query Poll({declared}) {{ {_COST} {fields} }}"


def lookup(by_number: list[bool]) -> str:
    """Names and branches travel as variables, never as query text."""
    declared = []
    fields = []
    for index, is_numbered in enumerate(by_number):
        if is_numbered:
            key_type = "Int"
            found = f"pullRequest(number: $key{index}) {{ {_CANDIDATE} }}"
        else:
            key_type = "String"
            found = f"pullRequests(headRefName: $key{index}, first: 20, {_NEWEST_FIRST}) {{ nodes {{ {_CANDIDATE} }} }}"
        declared.append(f"$owner{index}: String!, $name{index}: String!, $key{index}: {key_type}!")
        fields.append(f"r{index}: repository(owner: $owner{index}, name: $name{index}) {{ {found} }}")
    return f"query Lookup({', '.join(declared)}) {{ {_COST} {' '.join(fields)} }}"
