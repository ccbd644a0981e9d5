"""The GraphQL that we send. Each query costs one point, or two with `contexts`."""

_COST = "rateLimit { cost }"
_PAGE = "totalCount pageInfo { hasNextPage endCursor }"
_WHO = "{ __typename login ... on Bot { databaseId } }"
_POST = f"url state body lastEditedAt author {_WHO} editor {_WHO}"

# What a sweep compares. Resolving a thread and finishing a check both leave `updatedAt` alone.
_MARKED = "id state isDraft updatedAt totalCommentsCount headRefOid baseRefName baseRefOid headRef { target { oid } }"
FLAG = "id isResolved"
THREAD = f"""{FLAG} path subjectType diffSide line originalLine originalStartLine resolvedBy {{ login }}
  comments(first: 1) {{ nodes {{ {_POST} originalCommit {{ oid }} }} }}"""
REVIEW = f"id {_POST} commit {{ oid }}"
CONTEXT = "... on CheckRun { status conclusion } ... on StatusContext { context state }"
_CANDIDATE = "id state headRefOid isCrossRepository headRepository { nameWithOwner }"

POLL = f"""query Poll($ids: [ID!]!, $contexts: Boolean!) {{ {_COST} nodes(ids: $ids) {{ ... on PullRequest {{
  {_MARKED}
  statusCheckRollup {{ state commit {{ oid }} contexts(first: 1) @include(if: $contexts) {{ totalCount }} }}
  reviewThreads(first: 100) {{ {_PAGE} nodes {{ {FLAG} }} }}
}} }} }}"""

DETAIL = f"""query Detail($id: ID!, $contexts: Boolean!) {{ {_COST} node(id: $id) {{ ... on PullRequest {{
  {_MARKED} number url headRefName isCrossRepository repository {{ nameWithOwner }} headRepository {{ nameWithOwner }}
  statusCheckRollup {{
    state commit {{ oid }} contexts(first: 100) @include(if: $contexts) {{ {_PAGE} nodes {{ {CONTEXT} }} }}
  }}
  reviewThreads(first: 100) {{ {_PAGE} nodes {{ {THREAD} }} }}
  reviews(first: 100) {{ {_PAGE} nodes {{ {REVIEW} }} }}
  comments(last: 20) {{ nodes {{ body author {_WHO} }} }}
}} }} }}"""


def next_page(connection: str, fields: str) -> str:
    page = f"{connection}(first: 100, after: $after) {{ {_PAGE} nodes {{ {fields} }} }}"
    if connection == "contexts":
        page = f"statusCheckRollup {{ {page} }}"
    node = f"node(id: $id) {{ ... on PullRequest {{ headRefOid {page} }} }}"
    return f"query Page($id: ID!, $after: String) {{ {_COST} {node} }}"


def lookup(by_number: list[bool]) -> str:
    """Names and branches travel as variables, never as query text."""
    declared, fields = [], []
    for index, numbered in enumerate(by_number):
        declared.append(
            f"$owner{index}: String!, $name{index}: String!, $key{index}: {'Int' if numbered else 'String'}!"
        )
        if numbered:
            found = f"pullRequest(number: $key{index}) {{ {_CANDIDATE} }}"
        else:
            newest = "first: 20, orderBy: {field: CREATED_AT, direction: DESC}"
            found = f"pullRequests(headRefName: $key{index}, {newest}) {{ nodes {{ {_CANDIDATE} }} }}"
        fields.append(f"r{index}: repository(owner: $owner{index}, name: $name{index}) {{ {found} }}")
    return f"query Lookup({', '.join(declared)}) {{ {_COST} {' '.join(fields)} }}"
