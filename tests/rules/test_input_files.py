"""What is made of a handoff, a findings file, a callback and the config, without a repository."""

from pathlib import Path

import pytest

from anu_watcher.cli.terminal import cells, duration, say_folded
from anu_watcher.model.callback import parse_callback
from anu_watcher.model.config import HandoffSettings
from anu_watcher.model.errors import InputError
from anu_watcher.model.findings_file import parse_findings
from anu_watcher.model.handoff_keys import parse_handoff
from anu_watcher.model.text import count
from anu_watcher.sources.settings import load_config, load_folders, load_guard_settings

OURS = {"task_id": "t", "target_worktree": "/w", "branch": "b", "expected_files": ["a"]}
THEIRS = {"task_id": "t", "worktree": "/w", "head_branch": "b", "expected_files": ["a"]}
NAMES = {"target_worktree": "worktree", "branch": "head_branch"}
FINDING = {"id": "1", "path": "a", "body": "Typo."}
GRANT = {"id": "a1"}


def read(document, file="t.json", **site):
    return parse_handoff(document, file, HandoffSettings(**site))


def refusal(parse, *args, **keys):
    with pytest.raises(InputError) as raised:
        parse(*args, **keys)
    return raised.value


def fields_at_fault(*args, **keys):
    return [fault.field for fault in refusal(*args, **keys).faults]


@pytest.mark.parametrize("document", [THEIRS, OURS, THEIRS | OURS], ids=["theirs", "ours", "both alike"])
def test_a_handoff_is_read_under_the_sites_names_or_ours(document):
    assert read(document, keys=NAMES) == read(OURS)


def test_two_names_for_one_key_may_not_disagree():
    assert fields_at_fault(read, THEIRS | {"branch": "main"}, keys=NAMES) == ["branch"]


def test_a_site_can_mean_something_else_by_one_of_our_names():
    handoff = read(THEIRS | {"branch": "main"}, keys=NAMES | {"base_branch": "branch"})
    assert handoff == read(OURS | {"base_branch": "main"})


def test_an_own_key_is_never_read_as_ours():
    assert read(OURS | {"repo": "the app"}, keys={"repo": "github_repo"}, own_keys=("repo",)).repo is None


def test_a_fault_is_named_as_the_file_names_it():
    document = {"task_id": "t", "head_branch": "a..b", "expected_files": [], "grants": [{}]}
    faults = fields_at_fault(read, document, keys=NAMES | {"authorizations": "grants"})
    assert faults == ["worktree", "head_branch", "grants[0].id"]


@pytest.mark.parametrize(
    ("field", "keys"),
    [
        ("branch", {"branch": "--upload-pack=x"}),
        ("remote", {"remote": "--upload-pack=x"}),
        ("remote", {"remote": "ext::sh -c x"}),
        ("repo", {"repo": "acme/.."}),
        ("pr_number", {"pr_number": 0}),
        ("expected_files", {"expected_files": "app.py"}),
        ("expected_files", {"expected_files": ["../x"]}),
        ("authorizations", {"authorizations": [GRANT, GRANT]}),
        ("authorizations[0].max_rounds", {"authorizations": [GRANT | {"max_rounds": "many"}]}),
    ],
)
def test_a_bad_value_is_refused(field, keys):
    assert fields_at_fault(read, OURS | keys) == [field]


def test_faults_of_every_kind_are_reported_at_once():
    document = {
        "forbiden_paths": ["x"],
        "task_id": "../t",
        "branch": "-b",
        "expected_files": "a",
        "head_sha": "xyz",
        "authorizations": [GRANT | {"max_rounds": -1, "expires_at": "2030-01-01T00:00"}],
    }
    assert fields_at_fault(read, document) == [
        "forbiden_paths",
        "task_id",
        "target_worktree",
        "branch",
        "expected_files",
        "head_sha",
        "authorizations[0].max_rounds",
        "authorizations[0].expires_at",
    ]


def test_the_message_lists_every_fault():
    assert str(refusal(read, THEIRS)) == "t.json: target_worktree: is required; branch: is required"


def test_a_flood_of_faults_is_cut_short():
    assert str(refusal(parse_findings, [{}] * 100, "f")).endswith("; and 280 more")


def test_files_that_are_wrong_in_one_way_have_equal_faults():
    one = refusal(read, OURS | {"head_sha": "one"}, "one.json")
    other = refusal(read, OURS | {"head_sha": "other"}, "other.json")
    assert one.faults == other.faults


@pytest.mark.parametrize(
    ("keys", "field", "own"),
    [
        ({"authorization": "ticket-7"}, "authorization", "authorization"),
        ({"authorizations": [GRANT | {"expires": "never"}]}, "authorizations[0].expires", "expires"),
    ],
)
class TestAKeyThatLooksLikeOurs:
    def test_is_a_misspelling(self, keys, field, own):
        assert fields_at_fault(read, OURS | keys) == [field]

    def test_is_left_alone_once_the_site_claims_it(self, keys, field, own):
        assert read(OURS | keys, own_keys=(own,)).task_id == "t"


def test_a_misspelling_of_the_sites_name_is_noticed():
    assert fields_at_fault(read, OURS | {"of_limits": ["x"]}, keys={"forbidden_paths": "off_limits"}) == ["of_limits"]


@pytest.mark.parametrize(
    "keys", [{"title": {"ko": "제목"}}, {"title": 7}, {"titles": ["a"]}, {"network": "off"}, {"new_work": ["a"]}]
)
def test_a_sites_own_keys_like_title_and_new_work_are_ignored(keys):
    assert read(OURS | keys) == read(OURS)


@pytest.mark.parametrize(("given", "meant"), [(True, True), ("true", True), (False, False), ("false", False)])
def test_new_work_may_be_written_as_text(given, meant):
    assert read(OURS | {"new_work": given}).new_work is meant


@pytest.mark.parametrize(
    ("data", "head"),
    [([FINDING], None), ({"findings": [FINDING]}, None), ({"findings": [FINDING], "head_sha": "ABCDEF1"}, "abcdef1")],
)
def test_a_findings_file_may_name_the_head_that_it_reviewed(data, head):
    found = parse_findings(data, "f")
    assert found.head_sha == head
    assert [entry.body for entry in found.findings] == ["Typo."]


@pytest.mark.parametrize(
    ("data", "field"),
    [
        ({"head_sha": "abcdef1"}, "findings"),
        ({"findings": [], "head_sha": "main"}, "head_sha"),
        ({"findings": [], "head_sha": ""}, "head_sha"),
        ({"findings": [], "headSha": "abcdef1"}, "headSha"),
        ({"findings": [FINDING | {"severty": "critical"}]}, "findings[0].severty"),
        ({"findings": [FINDING, FINDING]}, "id"),
        ([FINDING | {"path": "../a"}], "[0].path"),
    ],
)
def test_a_broken_findings_file_is_no_clean_review(data, field):
    assert fields_at_fault(parse_findings, data, "f") == [field]


@pytest.mark.parametrize(
    ("field", "value", "is_missing"), [("report_path", None, False), ("git_head", None, True), ("git_head", "", True)]
)
def test_only_a_callbacks_documents_may_be_blank(field, value, is_missing):
    assert (field in parse_callback({"task_id": "t", field: value}, "c").missing) is is_missing


@pytest.mark.parametrize(
    "given",
    [{"git_head": " ABCDEF12 "}, {"git_head": 1234567}, {"outcome": "Failure"}, {"git_branch": "refs/heads/b", "x": 1}],
)
def test_a_callback_reads_the_same_with_or_without_pydantic(given):
    data = {"task_id": "t"} | given
    assert parse_callback(data, "c", quickly=True) == parse_callback(data, "c")


@pytest.mark.parametrize(("field", "value"), [("outcome", "fine"), ("git_head", "x"), ("verification_commands", "a")])
def test_a_quick_reading_of_a_callback_finds_its_fault(field, value):
    assert fields_at_fault(parse_callback, {"task_id": "t", field: value}, "c", True) == [field]


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "config.toml").write_text(text)
        return tmp_path / "config.toml"

    return write


@pytest.mark.parametrize("load", [load_config, load_guard_settings, load_folders])
@pytest.mark.parametrize(
    ("text", "field"),
    [
        ('stat_dir = "x"', "stat_dir"),
        ("state_dir = 7", "state_dir"),
        ('file = "x"', "file"),
        ("handoff = 1", "handoff"),
        ("handoff.keys.branch = 1", "handoff.keys.branch"),
        ('handoff.keys.worktree = "target_worktree"', "handoff.keys.worktree"),
        ('handoff.keys.base_branch = "branch"', "handoff.keys.base_branch"),
        ('handoff.own_keys = ["head_sha"]', "handoff.own_keys"),
    ],
)
def test_every_command_names_a_bad_setting_that_it_depends_on(config, load, text, field):
    assert fields_at_fault(load, config(text)) == [field]


def test_a_config_reports_all_of_its_faults(config):
    text = 'pol_seconds = 1\nstall_minutes = 0\nhead_advance.rewrites = "yes"'
    assert fields_at_fault(load_config, config(text)) == ["pol_seconds", "stall_minutes", "head_advance.rewrites"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        'workspace = "~/w"\nstate_dir = "../s"\nhandoff = {keys = {branch = "b"}, own_keys = ["x"]}',
        'hygiene = {allow = ["./docs/"], strict_documents = true}',
        'findings.always_expected = ["./TODO.md"]',
        'location.volatile_roots = ["scratch", "~/tmp"]',
        'hygiene.allow_expected_report = "false"',
    ],
)
def test_the_push_guard_reads_the_same_settings_as_the_daemon(config, text):
    assert vars(load_guard_settings(config(text))).items() <= vars(load_config(config(text))).items()


@pytest.mark.parametrize(
    ("written", "meant"), [('"claude -p"', "claude -p"), ('"./ask x"', "{folder}/ask x"), ('""', "")]
)
def test_a_second_opinion_may_be_a_command_line(config, written, meant):
    file = config(f"findings.second_opinion = {written}")
    assert load_config(file).findings.second_opinion == meant.format(folder=file.parent)


@pytest.mark.parametrize("written", ['" "', '"ask \'x"', "7"])
def test_a_second_opinion_that_cannot_be_run_is_refused(config, written):
    assert refusal(load_config, config(f"findings.second_opinion = {written}")).field == "findings.second_opinion"


def test_the_token_lies_beside_the_config(config):
    file = config('github.token_command = ["./mint", "a/b"]')
    github = load_config(file).github
    assert github.token_file == file.with_name("github-token")
    assert github.token_command == (str(Path(file.parent, "mint")), "a/b")


@pytest.mark.parametrize(
    ("number", "noun", "said"),
    [
        (1.0, "minute", "1 minute"),
        (1.5, "minute", "1.5 minutes"),
        (0, "fix", "0 fixes"),
        (2, "branch", "2 branches"),
        (2, "reply", "2 replies"),
        (1234567, "day", "1234567 days"),
    ],
)
def test_a_count_agrees_with_its_noun(number, noun, said):
    assert count(number, noun) == said


@pytest.mark.parametrize(("seconds", "said"), [(-1, "0s"), (119.9, "119s"), (120, "2m"), (7200, "2h"), (2e5, "2d")])
def test_a_duration_is_short(seconds, said):
    assert duration(seconds) == said


@pytest.mark.parametrize("text", ["word " * 30, "한글 문장 " * 20, "가" * 90, "x" * 100 + " y"])
def test_folded_text_fits_the_terminal_and_loses_nothing(monkeypatch, capsys, text):
    monkeypatch.setenv("COLUMNS", "41")
    say_folded(text, indent=2)
    printed = capsys.readouterr().out
    assert max(map(cells, printed.splitlines())) <= 41
    assert "".join(printed.split()) == "".join(text.split())
