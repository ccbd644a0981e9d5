"""Runs queries against GitHub's published schema, with the limits and prices that the schema does not state."""

import json
import os
from functools import cache, lru_cache

import pytest
from graphql import FieldNode, GraphQLError, build_client_schema, execute_sync, parse, validate, value_from_ast_untyped

from tests.support.sandbox import ROOT

SCHEMA_FILE = ROOT / ".cache/github/node_modules/@octokit/graphql-schema/schema.json"


class Failure(GraphQLError):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def require_schema():
    if not SCHEMA_FILE.exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("GitHub's schema is missing: `make test` fetches it with npm")


@cache
def _schema():
    published = json.loads(SCHEMA_FILE.read_bytes())
    return build_client_schema(published.get("data", published), assume_valid=True)


@lru_cache(maxsize=256)
def _document(query):
    document = parse(query)
    assert not (errors := validate(_schema(), document)), errors
    return document


def price(query, variables):
    """Points: one request for each possible parent of a connection, in hundreds."""
    requests = nodes = 0
    pending = [(_document(query).definitions[0], 1)]
    for node, parents in pending:
        for child in node.selection_set.selections if node.selection_set else ():
            arguments = child.arguments if isinstance(child, FieldNode) else ()
            values = {each.name.value: value_from_ast_untyped(each.value, variables) for each in arguments or ()}
            assert len(values.get("ids", ())) <= 100, "ARGUMENT_LIMIT"
            if size := values.get("first") or values.get("last"):
                requests += parents
                nodes += parents * size
            pending.append((child, parents * (size or len(values.get("ids", [None])))))
    assert nodes <= 500_000, "MAX_NODE_LIMIT_EXCEEDED"
    return max(1, round(requests / 100))


def run(query, variables, root):
    result = execute_sync(_schema(), _document(query), root, variable_values=variables)
    errors = []
    for error in result.errors or ():
        assert isinstance(error.original_error, Failure), error
        errors.append({"type": error.original_error.kind, "message": error.message, "path": error.path})
    return {"data": result.data} | ({"errors": errors} if errors else {})


def connection(items, short_by=0):
    def resolve(info, first=None, last=None, after=None, **filters):
        assert 1 <= (first or last or 0) <= 100, "first or last must be 1 to 100"
        start = max(0, len(items) - last) if last else int(after or 0)
        end = start + (first or last)
        page = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"totalCount": len(items) + short_by, "pageInfo": page, "nodes": items[start:end]}

    return resolve


def failing(kind, message):
    def resolve(info, **arguments):
        raise Failure(kind, message)

    return resolve
