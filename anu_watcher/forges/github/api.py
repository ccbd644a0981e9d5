"""HTTP to the configured GitHub, and to nowhere else."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from threading import BoundedSemaphore, Lock
from typing import Any, NamedTuple, NoReturn

import httpx
from cachetools import LRUCache
from socksio import SOCKSError

from anu_watcher.forges.github.budget import Budget
from anu_watcher.forges.github.token import Token, Tokens
from anu_watcher.model.errors import Postponed, Unavailable
from anu_watcher.model.text import excerpt, without_credentials
from anu_watcher.system.http import client_for

GITHUB = "GitHub"
Json = dict[str, Any]
_HEADERS = {
    "User-Agent": "anu-watcher",
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
}
_TOKEN_ADVICE = "Put one in the file github-token beside the config, set GH_TOKEN, or run `gh auth login`"
_NETWORK_ADVICE = "Check the network, the proxy settings and github.api_url"
_WRITES_AN_HOUR = 450  # GitHub allows 500
_WRITE_PAUSE = 1
_MAX_PAGES = 50
_MAX_REDIRECTS = 4


class _Pause(NamedTuple):
    until: float  # on the monotonic clock
    cause: str
    advice: str


class GitHubApi:
    def __init__(self, api_url: str, tokens: Tokens) -> None:
        self.url = api_url
        self.budget = Budget()
        self._tokens = tokens
        self._pause: _Pause | None = None
        self._pages: LRUCache[str, httpx.Response] = LRUCache(32)
        self._pages_lock = Lock()
        self._limited_in_a_row = 0
        self._writes: deque[float] = deque(maxlen=_WRITES_AN_HOUR)
        self._in_flight = BoundedSemaphore(4)

    @cached_property
    def _http(self) -> httpx.Client:
        try:
            return client_for(self.url, _HEADERS, seconds=20)
        except (ValueError, httpx.InvalidURL):  # whose text could hold the proxy's password
            cause = "its proxy is not an http, https, socks5 or socks5h URL"
            raise Postponed(GITHUB, cause, "Correct HTTPS_PROXY or ALL_PROXY") from None

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def token(self) -> Token:
        """Raises Postponed, with the cause, if there is none."""
        try:
            return self._tokens.find(self.url)
        except Unavailable as error:
            raise Postponed(GITHUB, f"there is no token ({error})", _TOKEN_ADVICE) from None

    def graphql(self, query: str, **variables: object) -> tuple[Json, list[Json]]:
        """The data, and the errors that came with it. A caller must discard whatever an error's path names."""
        url = self.url.removesuffix("/v3") + "/graphql"
        response = self._send("POST", url, {"query": query, "variables": variables})
        body = self._json(response)
        if not isinstance(body, dict):
            raise Unavailable(GITHUB, "its answer is not GraphQL", _NETWORK_ADVICE)
        data = body.get("data") or {}
        errors = body.get("errors") or []
        self.budget.note(response.headers, (data.get("rateLimit") or {}).get("cost", 1))
        for error in errors:
            error["message"] = _quote(error.get("message", ""), response.request)
            if str(error.get("type")).startswith("RATE_LIMIT") or "rate limit" in error["message"].lower():
                self._rate_limited(response)
        self._limited_in_a_row = 0
        if errors and not (data and all(error.get("path") for error in errors)):
            raise Unavailable(GITHUB, errors[0]["message"])
        if not data:
            raise Unavailable(GITHUB, "its answer has no data")
        return data, errors

    def items(self, path: str) -> Iterator[Json]:
        """Every item of a REST listing."""
        url = self.url + path
        for _ in range(_MAX_PAGES):
            response = self._page(url)
            yield from self._json(response)
            if "next" not in response.links:
                return
            url = response.links["next"]["url"]
        raise Unavailable(GITHUB, f"a listing has more than {_MAX_PAGES} pages")

    def write(self, method: str, path: str, body: Json) -> None:
        """One at a time, a second apart, as GitHub asks."""
        if len(self._writes) == _WRITES_AN_HOUR and time.monotonic() - self._writes[0] < 3600:
            raise Postponed(GITHUB, "the hourly limit on writes is used up")
        if self._writes:
            time.sleep(max(0, self._writes[-1] + _WRITE_PAUSE - time.monotonic()))
        try:
            self._send(method, self.url + path, body)
        finally:
            self._writes.append(time.monotonic())

    def _page(self, url: str) -> httpx.Response:
        """Asks only whether a page that we hold has changed, which costs nothing if it has not."""
        with self._pages_lock:
            known = self._pages.get(url)
        response = self._send("GET", url, headers={"If-None-Match": known.headers["etag"]} if known else {})
        if known and response.status_code == 304:
            return known
        if "etag" in response.headers:
            with self._pages_lock:
                self._pages[url] = response
        return response

    def _send(self, method: str, url: str, body: Json | None = None, headers: Mapping[str, str] = {}) -> httpx.Response:
        """Follows redirects within the host. Raises Unavailable unless the answer is a success, or "not modified"."""
        home = httpx.URL(self.url)
        target = httpx.URL(url)
        for _ in range(_MAX_REDIRECTS):
            if (target.scheme, target.netloc) != (home.scheme, home.netloc):
                raise Unavailable(GITHUB, "it pointed to another host, where the token must not go", _NETWORK_ADVICE)
            response = self._authorized(self._http.build_request(method, target, json=body, headers=headers))
            if not response.has_redirect_location:
                break
            target = target.join(response.headers["location"])
        if _is_rate_limit(response):
            self._rate_limited(response)
        if not response.is_success and response.status_code != 304:
            advice = "See GitHub's status page" if response.is_server_error else "Check the token's permissions"
            raise Unavailable(GITHUB, f"HTTP {response.status_code} {_quote(response.text, response.request)}", advice)
        return response

    def _authorized(self, request: httpx.Request) -> httpx.Response:
        """A refused token is looked for afresh, once, so that its expiry is no outage."""
        for _ in range(2):
            with self._in_flight:
                if (pause := self._pause) and time.monotonic() < pause.until:
                    raise Postponed(GITHUB, pause.cause, pause.advice)
                token = self._token_or_wait()
                request.headers["Authorization"] = f"Bearer {token.value}"
                response = self._exchange(request)
            if response.status_code != 401:
                return response
            self._tokens.forget(token)
            if self._token_or_wait() == token:
                break
        return self._wait(1, f"it refused the token from {token.source}", _TOKEN_ADVICE)

    def _token_or_wait(self) -> Token:
        try:
            return self.token()
        except Postponed as error:
            self._wait(1, error.cause, error.advice)

    def _exchange(self, request: httpx.Request) -> httpx.Response:
        started = time.monotonic()
        try:
            return self._http.send(request)
        except (httpx.HTTPError, SOCKSError) as error:
            # Those queued behind us would each wait as long for the same answer.
            self._wait(time.monotonic() - started, f"it cannot be reached: {_quote(error, request)}", _NETWORK_ADVICE)

    def _rate_limited(self, response: httpx.Response) -> NoReturn:
        headers = response.headers
        self._limited_in_a_row += 1
        seconds = 30.0 * 2 ** min(self._limited_in_a_row, 5)
        if headers.get("retry-after", "").isdigit():
            seconds = int(headers["retry-after"])
        elif headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
            seconds = int(headers["x-ratelimit-reset"]) - time.time()
        self._wait(min(max(seconds, 1), 3600), "the rate limit is used up", "Check who else uses this account's tokens")

    def _wait(self, seconds: float, cause: str, advice: str) -> NoReturn:
        self._pause = _Pause(time.monotonic() + seconds, cause, advice)
        raise Postponed(GITHUB, cause, advice) from None

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Unavailable(GITHUB, "its answer is not JSON", _NETWORK_ADVICE) from None


def _is_rate_limit(response: httpx.Response) -> bool:
    if response.status_code != 403:
        return response.status_code == 429
    headers = response.headers
    return headers.get("x-ratelimit-remaining") == "0" or "retry-after" in headers or "rate limit" in response.text


def _quote(text: object, request: httpx.Request) -> str:
    """An excerpt of an answer to the request, without the token that it may echo."""
    token = request.headers["Authorization"].removeprefix("Bearer ")
    return excerpt(without_credentials(str(text).replace(token, "[token]")), 200)
