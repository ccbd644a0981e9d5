"""The settings of config.toml, each with its default."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from anu_watcher.model.errors import FieldError, InputError
from anu_watcher.model.paths import repo_path
from anu_watcher.model.validation import nearest, tidy, unknown_keys, validate_quickly

Recipient = Literal["agent", "chair", "collector"]
SECOND_OPINION_CLIS = ("claude", "codex", "gemini")


def require_positive(model: object, *names: str) -> None:
    for name in names:
        if not 0 < getattr(model, name) < 1e9:
            raise FieldError(name, "should be a number above 0")


@dataclass(frozen=True)
class GitHubSettings:
    api_url: str = "https://api.github.com"
    commit_status: bool = False
    comment: bool = False
    request_review: bool = False
    chairs: tuple[str, ...] = ()
    token_file: Path = Path("github-token")
    token_command: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.api_url.startswith(("https://", "http://")) or "@" in self.api_url:
            raise FieldError("api_url", "should be an http or https URL without credentials")
        tidy(self, api_url=self.api_url.rstrip("/"), chairs=tuple(map(account, self.chairs)))


def account(login: str) -> str:
    """GitHub's two APIs spell a bot differently, and logins ignore case."""
    return login.strip().lstrip("@").casefold().removesuffix("[bot]")


@dataclass(frozen=True)
class FindingSettings:
    max_fix_lines: int = 40
    cues: Path | None = None
    protected_paths: tuple[str, ...] = (
        ".github/workflows",
        ".github/actions",
        ".gitlab-ci.yml",
        ".circleci",
        ".buildkite",
        ".ci",
        "azure-pipelines.yml",
        "Jenkinsfile",
        "CODEOWNERS",
        ".github/CODEOWNERS",
        "docs/CODEOWNERS",
        ".pre-commit-config.yaml",
        "**/anu-watcher/config.toml",
        "**/.anu-watcher/**",
    )
    always_expected: tuple[str, ...] = ()
    second_opinion: tuple[str, ...] | str = ()  # a command, or the name of a coding agent's CLI
    second_opinion_seconds: float = 60

    def __post_init__(self) -> None:
        require_positive(self, "max_fix_lines", "second_opinion_seconds")
        tidy(self, protected_paths=tuple(repo_path(path, "protected_paths") for path in self.protected_paths))
        tidy(self, always_expected=tuple(repo_path(path, "always_expected") for path in self.always_expected))
        if isinstance(self.second_opinion, str) and self.second_opinion not in SECOND_OPINION_CLIS:
            raise FieldError("second_opinion", "should be claude, codex or gemini, or a command as a list of words")


@dataclass(frozen=True)
class HeadAdvanceSettings:
    default_rounds: int = 0
    pin_on: Literal["pr_open", "callback"] = "pr_open"
    rewrites: Literal["ask", "judge"] = "ask"

    def __post_init__(self) -> None:
        if self.default_rounds < 0:
            raise FieldError("default_rounds", "should be 0 or more")


@dataclass(frozen=True)
class HygieneSettings:
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    allow_expected_report: bool = True
    strict_documents: bool = False

    def __post_init__(self) -> None:
        tidy(self, **{name: tuple(repo_path(p, name) for p in getattr(self, name)) for name in ("allow", "deny")})


@dataclass(frozen=True)
class LocationSettings:
    volatile_roots: tuple[str, ...] = ("/tmp", "/var/tmp", "/dev/shm")


@dataclass(frozen=True)
class ReadySettings:
    require_checks: bool = True
    require_review: bool = True


@dataclass(frozen=True)
class NotifySettings:
    urls: tuple[str, ...] = ()
    burst_seconds: float = 2

    def __post_init__(self) -> None:
        require_positive(self, "burst_seconds")


@dataclass(frozen=True)
class Hook:
    to: Recipient
    command: tuple[str, ...]
    timeout_seconds: float = 30
    attempts: int = 4

    def __post_init__(self) -> None:
        require_positive(self, "timeout_seconds", "attempts")
        if not self.command:
            raise FieldError("command", "should name a program")


@dataclass(frozen=True)
class ReviewerSettings:
    login: str
    id: int | None = None
    format: str | None = None
    review_command: str | None = None
    reviews_each_push: bool | None = None


@dataclass(frozen=True)
class Folders:
    """Where the watcher's files lie, which is all that most commands need to know."""

    workspace: Path = Path()
    state_dir: Path = Path(".anu-watcher")

    def folder(self, name: str) -> Path:
        return self.workspace / "memory" / name


@dataclass(frozen=True)
class Settings(Folders):
    """Everything that config.toml may hold."""

    poll_seconds: float = 10
    stall_minutes: float = 60
    retention_days: float = 30
    github: GitHubSettings = field(default_factory=GitHubSettings)
    findings: FindingSettings = field(default_factory=FindingSettings)
    head_advance: HeadAdvanceSettings = field(default_factory=HeadAdvanceSettings)
    hygiene: HygieneSettings = field(default_factory=HygieneSettings)
    location: LocationSettings = field(default_factory=LocationSettings)
    ready: ReadySettings = field(default_factory=ReadySettings)
    notify: NotifySettings = field(default_factory=NotifySettings)
    hooks: tuple[Hook, ...] = ()
    reviewers: tuple[ReviewerSettings, ...] = ()

    def __post_init__(self) -> None:
        require_positive(self, "poll_seconds", "stall_minutes", "retention_days")

    @property
    def retention_seconds(self) -> float:
        return self.retention_days * 86400


@dataclass(frozen=True)
class Config(Settings):
    """The settings, with their paths made absolute, and the file that they came from."""

    file: Path | None = field(default=None, compare=False)


LOG_NAME = "watcher.log"
INPUT_FOLDERS = ("handoffs", "findings", "callbacks", "agent-notes")
EVIDENCE_FOLDERS = ("reports", "artifacts")
OUTPUT_FOLDERS = ("events", "envelopes", "ledger")
FOLDERS = (*INPUT_FOLDERS, *EVIDENCE_FOLDERS, *OUTPUT_FOLDERS)


def parse_config(data: dict[str, object], file: Path) -> Config:
    for prefix, key, settings in unknown_keys(Settings, data):
        hint = f"; did you mean {prefix}{known}?" if (known := nearest(key, settings, 0.4)) else ""
        raise InputError(f"is not a setting{hint}", file, prefix + key)
    config = Config(**vars(validate_quickly(Settings, data, file)), file=file)

    def place(path: Path | str) -> Path:
        return Path(os.path.normpath(file.parent / os.path.expanduser(path)))

    def command(words: tuple[str, ...]) -> tuple[str, ...]:
        return (str(place(words[0])), *words[1:]) if words and "/" in words[0] else words

    findings = config.findings
    opinion = findings.second_opinion
    if not isinstance(opinion, str):
        opinion = command(opinion)
    github = config.github
    return replace(
        config,
        workspace=place(config.workspace),
        state_dir=place(config.state_dir),
        findings=replace(findings, cues=findings.cues and place(findings.cues), second_opinion=opinion),
        github=replace(github, token_file=place(github.token_file), token_command=command(github.token_command)),
        location=LocationSettings(tuple(str(place(root)) for root in config.location.volatile_roots)),
        hooks=tuple(replace(hook, command=command(hook.command)) for hook in config.hooks),
    )
