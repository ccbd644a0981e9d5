"""HTTP to the configured GitHub, and to nowhere else."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from threading import BoundedSemaphore
from typing import Any, NoReturn

import httpx

from anu_watcher.forges.github.budget import Budget
from anu_watcher.forges.github.token import Tokens
from anu_watcher.model.errors import Postponed, Unavailable
from anu_watcher.model.text import excerpt

GITHUB = "GitHub"
Json = dict[str, Any]
_TOKEN_ADVICE = "Set GH_TOKEN or run `gh auth login`; `anu-watcher doctor` checks the token"
_NETWORK_ADVICE = "Check the network, the proxy settings and github.api_url"
_WRITES_AN_HOUR = 450  # GitHub allows 500
_WRITE_PAUSE = 1
_MAX_PAGES, _KEPT_PAGES = 50, 32


class GitHubApi:
    def __init__(self, api_url: str, tokens: Tokens) -> None:
        self.url, self._tokens = api_url, tokens
        self.budget = Budget()
        self._token: str | None = None
        self._pause: tuple[float, Postponed] | None = None
        self._pages: dict[str, httpx.Response] = {}
        self._limited_in_a_row = 0
        self._writes: deque[float] = deque(maxlen=_WRITES_AN_HOUR)
        self._in_flight = BoundedSemaphore(4)

    @cached_property
    def _http(self) -> httpx.Client:
        headers = {
            "User-Agent": "anu-watcher",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        return httpx.Client(headers=headers, timeout=20)

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def token(self) -> str | None:
        self._token = self._token or self._tokens.find(self.url)
        return self._token

    def graphql(self, query: str, **variables: object) -> tuple[Json, list[Json]]:
        """The data, and the errors that came with it. A caller must discard whatever an error's path names."""
        url = self.url.removesuffix("/v3") + "/graphql"
        response = self._send("POST", url, {"query": query, "variables": variables})
        body = self._json(response)
        if not isinstance(body, dict):
            raise Unavailable(GITHUB, "its answer is not GraphQL", _NETWORK_ADVICE)
        data, errors = body.get("data") or {}, body.get("errors") or []
        self.budget.note(response.headers, (data.get("rateLimit") or {}).get("cost", 1))
        for error in errors:
            error["message"] = self._quote(error.get("message", ""))
            if str(error.get("type")).startswith("RATE_LIMIT") or "rate limit" in error["message"].lower():
                self._rate_limited(response)
        self._limited_in_a_row = 0
        if not data or not all(error.get("path") for error in errors):
            raise Unavailable(GITHUB, errors[0]["message"] if errors else "its answer has no data")
        return data, errors

    def items(self, path: str) -> Iterator[Json]:
        """Every item of a REST listing."""
        url: str | None = self.url + path
        for _ in range(_MAX_PAGES):
            if not url:
                return
            known = self._pages.get(url)
            response = self._send("GET", url, headers={"If-None-Match": known.headers["etag"]} if known else {})
            if known and response.status_code == 304:  # which costs nothing
                response = known
            elif "etag" in response.headers:
                self._pages = dict([*self._pages.items(), (url, response)][-_KEPT_PAGES:])
            yield from self._json(response)
            url = response.links.get("next", {}).get("url")
        raise Unavailable(GITHUB, f"a listing has more than {_MAX_PAGES} pages")

    def write(self, method: str, path: str, body: Json) -> None:
        """One at a time, a second apart, as GitHub asks."""
        if len(self._writes) == _WRITES_AN_HOUR and time.monotonic() - self._writes[0] < 3600:
            raise Postponed(GITHUB, "the hourly limit on writes is used up")
        time.sleep(max(0, self._writes[-1] + _WRITE_PAUSE - time.monotonic()) if self._writes else 0)
        try:
            self._send(method, self.url + path, body)
        finally:
            self._writes.append(time.monotonic())

    def _send(self, method: str, url: str, body: Json | None = None, headers: Mapping[str, str] = {}) -> httpx.Response:
        for _ in range(4):
            target, home = httpx.URL(url), httpx.URL(self.url)
            if (target.scheme, target.netloc) != (home.scheme, home.netloc):
                raise Unavailable(GITHUB, "it pointed to another host, where the token must not go", _NETWORK_ADVICE)
            response = self._request(method, target, body, headers)
            if not response.has_redirect_location:
                break
            url = str(target.join(response.headers["location"]))
        if response.status_code == 401:
            self._token = None  # it may have been replaced where we found it
            self._wait(1, "it refused the token", _TOKEN_ADVICE)
        drained = response.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in response.headers
        if response.status_code == 429 or (response.status_code == 403 and (drained or "rate limit" in response.text)):
            self._rate_limited(response)
        if not response.is_success and response.status_code != 304:
            advice = "See GitHub's status page" if response.is_server_error else "Check the token's permissions"
            raise Unavailable(GITHUB, f"HTTP {response.status_code} {self._quote(response.text)}", advice)
        return response

    def _request(self, method: str, url: httpx.URL, body: Json | None, headers: Mapping[str, str]) -> httpx.Response:
        with self._in_flight:
            if (pause := self._pause) and time.monotonic() < pause[0]:
                raise Postponed(GITHUB, pause[1].cause, pause[1].advice)
            if not (token := self.token()):
                self._wait(1, "there is no token", _TOKEN_ADVICE)
            started = time.monotonic()
            try:
                return self._http.request(
                    method, url, json=body, headers={**headers, "Authorization": f"Bearer {token}"}
                )
            except httpx.HTTPError as error:
                # Those queued behind us would each wait as long for the same answer.
                self._wait(time.monotonic() - started, f"it cannot be reached: {self._quote(error)}", _NETWORK_ADVICE)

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
        self._pause = (time.monotonic() + seconds, Postponed(GITHUB, cause, advice))
        raise Postponed(GITHUB, cause, advice) from None

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Unavailable(GITHUB, "its answer is not JSON", _NETWORK_ADVICE) from None

    def _quote(self, text: object) -> str:
        return excerpt(str(text).replace(self._token, "[token]") if self._token else str(text), 200)
