"""The settings of config.toml, each with its default."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from anu_watcher.model.errors import FieldError
from anu_watcher.model.paths import repo_path
from anu_watcher.model.validation import Check, CheckEach, Checked, not_negative, positive

LOG_NAME = "watcher.log"
INPUT_FOLDERS = ("handoffs", "findings", "callbacks", "agent-notes")
EVIDENCE_FOLDERS = ("reports", "artifacts")
OUTPUT_FOLDERS = ("events", "envelopes", "ledger")
FOLDERS = (*INPUT_FOLDERS, *EVIDENCE_FOLDERS, *OUTPUT_FOLDERS, "agent-runs")


def account(login: str) -> str:
    """The one spelling of a login. GitHub's two APIs spell a bot differently, and logins ignore case."""
    return login.strip().lstrip("@").casefold().removesuffix("[bot]")


def _api_url(url: str, field: str) -> str:
    if not url.startswith(("https://", "http://")) or "@" in url:
        raise FieldError(field, "should be an http or https URL without credentials")
    return url.rstrip("/")


def _program(words: tuple[str, ...], field: str) -> tuple[str, ...]:
    if not words:
        raise FieldError(field, "should name a program")
    return words


def _words_or_line(command: tuple[str, ...] | str, field: str) -> tuple[str, ...] | str:
    if isinstance(command, str) and command:
        try:
            words = shlex.split(command)
        except ValueError:
            raise FieldError(field, "has a quote or a backslash that is not closed") from None
        _program(tuple(words), field)
    return command


Recipient = Literal["agent", "chair", "collector"]
RepoPaths = Annotated[tuple[str, ...], CheckEach(repo_path)]
PositiveInt = Annotated[int, Check(positive)]
PositiveFloat = Annotated[float, Check(positive)]
LOGINS = CheckEach(lambda login, _: account(login))


@dataclass(frozen=True)
class HandoffSettings:
    """How a site's handoffs differ from ours."""

    keys: dict[str, str] = field(default_factory=dict, hash=False)  # our name: the site's
    own_keys: tuple[str, ...] = ()  # the site's, however much they look like ours


@dataclass(frozen=True)
class GitHubSettings(Checked):
    """`[github]`: how to reach it, and what to write back."""

    api_url: Annotated[str, Check(_api_url)] = "https://api.github.com"
    commit_status: bool = False
    comment: bool = False
    request_review: bool = False
    chairs: Annotated[tuple[str, ...], LOGINS] = ()
    token_file: Path = Path("github-token")
    token_command: tuple[str, ...] = ()


@dataclass(frozen=True)
class FindingSettings(Checked):
    """`[findings]`: what counts as a micro-fix."""

    max_fix_lines: PositiveInt = 40
    cues: Path | None = None
    protected_paths: RepoPaths = (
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
    always_expected: RepoPaths = ()
    # A list is a command that answers in JSON. A string is the command line of a model, which is given our prompt.
    second_opinion: Annotated[tuple[str, ...] | str, Check(_words_or_line)] = ()
    second_opinion_seconds: PositiveFloat = 60


@dataclass(frozen=True)
class HeadAdvanceSettings(Checked):
    """`[head_advance]`: which pushes are accepted without asking."""

    default_rounds: Annotated[int, Check(not_negative)] = 0
    pin_on: Literal["pr_open", "callback"] = "pr_open"
    rewrites: Literal["ask", "judge"] = "ask"


@dataclass(frozen=True)
class HygieneSettings(Checked):
    """`[hygiene]`: which files are work artifacts."""

    allow: RepoPaths = ()
    deny: RepoPaths = ()
    allow_expected_report: bool = True
    strict_documents: bool = False


@dataclass(frozen=True)
class LocationSettings:
    """`[location]`: where evidence does not last."""

    volatile_roots: tuple[str, ...] = ("/tmp", "/var/tmp", "/dev/shm")


@dataclass(frozen=True)
class ReadySettings:
    """`[ready]`: what a PR needs before it is ready to merge."""

    require_checks: bool = True
    require_review: bool = True


@dataclass(frozen=True)
class NotifySettings(Checked):
    """`[notify]`: where the chair's envelopes go."""

    urls: tuple[str, ...] = ()
    burst_seconds: PositiveFloat = 2


@dataclass(frozen=True)
class Hook(Checked):
    """One of `[[hooks]]`: a command that is given each envelope for its recipient."""

    to: Recipient
    command: Annotated[tuple[str, ...], Check(_program)]
    timeout_seconds: PositiveFloat = 30
    attempts: PositiveInt = 4


@dataclass(frozen=True)
class ReviewerSettings:
    """One of `[[reviewers]]`: a bot whose findings are trusted."""

    login: str
    id: int | None = None
    format: str | None = None
    review_command: str | None = None
    reviews_each_push: bool | None = None


@dataclass(frozen=True)
class Folders(Checked):
    """Where the watcher's files lie, and how to read a handoff. Most commands need no other setting."""

    workspace: Path = Path()
    state_dir: Path = Path(".anu-watcher")
    handoff: HandoffSettings = field(default_factory=HandoffSettings)

    def folder(self, name: str) -> Path:
        return self.workspace / "memory" / name


@dataclass(frozen=True)
class GuardSettings(Folders):
    """The settings that Rules 3 and 4 need. Of `findings`, that is only `always_expected`."""

    hygiene: HygieneSettings = field(default_factory=HygieneSettings)
    location: LocationSettings = field(default_factory=LocationSettings)
    findings: FindingSettings = field(default_factory=FindingSettings)


@dataclass(frozen=True)
class Config(GuardSettings):
    """All settings."""

    poll_seconds: PositiveFloat = 10
    stall_minutes: PositiveFloat = 60
    retention_days: PositiveFloat = 30
    github: GitHubSettings = field(default_factory=GitHubSettings)
    head_advance: HeadAdvanceSettings = field(default_factory=HeadAdvanceSettings)
    ready: ReadySettings = field(default_factory=ReadySettings)
    notify: NotifySettings = field(default_factory=NotifySettings)
    hooks: tuple[Hook, ...] = ()
    reviewers: tuple[ReviewerSettings, ...] = ()
    file: Path | None = field(default=None, compare=False)  # where they were read from; itself no setting

    @property
    def retention_seconds(self) -> float:
        return self.retention_days * 86400
