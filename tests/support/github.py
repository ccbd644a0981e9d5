"""A stand-in for GitHub on loopback: GraphQL, the few REST routes that we use, and git over HTTP."""

import base64
import hashlib
import json
import os
import re
import subprocess
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support import github_schema
from tests.support.github_objects import PullRequest, Repository, person
from tests.support.github_schema import Failure

TOKEN = "stand-in-token-8f3a"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: object

    @property
    def operation(self):
        return re.match(r"query (\w+)", self.body["query"])[1] if self.path.endswith("/graphql") else self.method


class Server:
    """`answer` takes a Request, and gives the status, the body and optionally headers."""

    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def respond(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                if "json" in (self.headers["Content-Type"] or ""):
                    body = json.loads(body)
                status, content, *headers = answer(
                    Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
                )
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **(headers[0] if headers else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PATCH = respond

            def log_message(self, *args):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.handle_error = lambda *args: None  # a killed daemon hangs up
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class GitHub(Server):
    def __init__(self):
        super().__init__(self._answer)
        self.token = TOKEN
        self.repositories = {}
        self.pulls = {}
        self.requests = []
        self.mistakes = []  # requests that GitHub would reject
        self.intercept = lambda request: None
        self.limit = 10_000_000
        self.used = 0  # by anyone
        self.points = 0  # by the watcher
        self.reset_at = int(time.time()) + 3600
        self.lacks_copilot_severity = False  # as Enterprise Server does
        self.largest_batch = 100  # a poll of more PRs times out
        self.at_once = threading.Lock()

    def host(self, name, bare):
        if name not in self.repositories:
            self.repositories[name] = Repository(name, bare)
        return self.repositories[name]

    def open(self, repository, branch, fork=None):
        pull = PullRequest(repository, branch, fork)
        self.pulls[pull.id] = pull
        return pull

    def rename(self, repository, name):
        self.repositories[name] = repository
        repository.name = name

    def count(self, operation):
        return sum(request.operation == operation for request in self.requests)

    def _answer(self, request):
        try:
            if git := re.fullmatch(r"/([^/]+/[^/]+)\.git(/.*)", request.path):
                return self._git(request, self.repositories[git[1]], git[2])
            assert request.headers["User-Agent"] and request.headers["X-GitHub-Api-Version"] == "2022-11-28"
            self.requests.append(request)
            if intercepted := self.intercept(request):
                return intercepted
            if request.headers["Authorization"] != f"Bearer {self.token}":
                return 401, {"message": "Bad credentials"}
            with self.at_once:
                if request.path in ("/graphql", "/api/graphql"):
                    return self._graphql(request.body["query"], request.body["variables"])
                return self._rest(request)
        except Exception:
            self.mistakes.append(traceback.format_exc())
            return 400, {"message": "GitHub would reject this"}

    def _graphql(self, query, variables):
        def node(info, id):
            pull = self.pulls.get(id.partition("/")[0])
            found = pull and pull.find(id)
            return found or Failure("NOT_FOUND", f"Could not resolve to a node with the global id of '{id}'.")

        def repository(info, owner, name, followRenames):
            if found := self.repositories.get(f"{owner}/{name}"):
                return found.node()
            return Failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")

        if self.lacks_copilot_severity and "copilotCodeReviewSeverity" in query:
            message = "Field 'copilotCodeReviewSeverity' doesn't exist on type 'PullRequestReviewComment'"
            return 200, {"errors": [{"path": ["query Detail"], "message": message}]}
        if len(variables.get("ids", ())) > self.largest_batch:
            return 502, b""

        cost = github_schema.price(query, variables)
        self.used += cost
        self.points += cost
        remaining = max(0, (self.limit or 0) - self.used)
        rates = {"limit": self.limit, "remaining": remaining, "reset": self.reset_at} if self.limit else {}
        root = {"rateLimit": {"cost": cost} if self.limit else None, "repository": repository, "node": node}
        root["nodes"] = lambda info, ids: [node(info, each) for each in ids]
        return 200, github_schema.run(query, variables, root), {f"x-ratelimit-{k}": v for k, v in rates.items()}

    def _rest(self, request):
        name, number, route = re.fullmatch(
            r"(?:/api/v3)?/(?:repos/([^/]+/[^/]+)|repositories/(\d+))/(.*)", request.path
        ).groups()
        repository = self.repositories.get(name) or next(r for r in self.repositories.values() if r.id == int(number))
        by_id = f"{self.url}/repositories/{repository.id}/{route}"
        if name and name != repository.name:
            status = 301 if request.method == "GET" else 307
            return status, {}, {"Location": f"{by_id}?{urlencode(request.query)}"}
        if route == "activity":
            return self._page(request, by_id, repository.activity(request.query["ref"]))
        if route.startswith("statuses/"):
            return self._post_status(repository, route.removeprefix("statuses/"), request.body)
        return self._comments(request, repository, route, by_id)

    def _post_status(self, repository, commit, status):
        assert len(status["description"]) <= 140
        assert max(status["description"]) <= "\uffff"
        assert sum(other == commit for other, _ in repository.statuses) < 1000
        repository.statuses.append((commit, status))
        return 201, {}

    def _comments(self, request, repository, route, url):
        assert request.method == "GET" or len(request.body["body"]) <= 65_536
        if request.method == "PATCH":
            comments = (comment for pull in repository.pulls for comment in pull.comments)
            [comment] = (each for each in comments if route == f"issues/comments/{each['databaseId']}")
            comment["body"] = request.body["body"]
            return 200, {}
        number = int(re.fullmatch(r"issues/(\d+)/comments", route)[1])
        pull = repository.pulls[number - 1]
        if request.method == "GET":
            return self._page(request, url, [each | {"id": each["databaseId"]} for each in pull.comments])
        pull.comment(request.body["body"], person("watcher"))
        return 201, {}

    def _page(self, request, url, items):
        size = min(int(request.query.get("per_page", 30)), 100)
        page = int(request.query.get("page", 1))
        content = items[size * (page - 1) : size * page]
        headers = {"ETag": f'W/"{hashlib.sha256(ascii(content).encode()).hexdigest()}"'}
        if size * page < len(items):
            headers["Link"] = f'<{url}?{urlencode(request.query | {"page": page + 1})}>; rel="next"'
        if request.headers["If-None-Match"] == headers["ETag"]:
            return 304, b"", headers
        return 200, content, headers

    def _git(self, request, repository, rest):
        """Every repository is private."""
        credentials = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        if request.headers["Authorization"] != f"Basic {credentials}":
            return 401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'}
        env = {
            "PATH": os.environ["PATH"],
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_TRANSLATED": f"{repository.bare}{rest}",
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        answer = subprocess.run(["git", "http-backend"], input=request.body, env=env, capture_output=True).stdout
        head, _, body = answer.partition(b"\r\n\r\n")
        return 200, body, dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
