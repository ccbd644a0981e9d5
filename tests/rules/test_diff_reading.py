"""What the diff judge cannot read, what is careless, and what a change costs of its budget."""

import pytest

from anu_watcher.model.scope import Scope
from anu_watcher.rules.diff.size import MAX_FREE_LINES
from tests.support.diffs import JUDGE, Case, edit, judged, name_of

PYTHON = "def _total(items):\n    count = len(items)\n    return sum(items) / count\n"
JAVA = "class A {\n    int f() {\n        return 1;\n    }\n}\n"
RUST = "fn f() -> u8 {\n    1\n}\n"
RUBY = "def f\n  1\nend\n"
CONFLICT = "\n<<<<<<< HEAD\none\n=======\nother\n>>>>>>> main\n"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:aaaa\nsize 12\n"
LAGGING = "package a\n\nconst ( Limit = 1 )\n\nfunc f() int {\n\treturn 1\n}\n"  # valid, but the grammar rejects line 3
WORKFLOW = "# Tests.\njobs:\n  test:\n    steps:\n      - run: |\n          # Quietly.\n          make test\n"

CARELESS = [
    ("conflict_marker", Case("markers in Java", "A.java", JAVA, "return 1;", CONFLICT)),
    ("conflict_marker", Case("markers in Rust", "a.rs", RUST, "    1", CONFLICT)),
    ("conflict_marker", Case("markers in Markdown", "README.md", "An app.\n", "\n", CONFLICT)),
    ("elided_code", Case("an elided body", "a.py", PYTHON, "count = len(items)", "# ... existing code ...")),
    ("elided_code", Case("an elided rest", "A.java", JAVA, "return 1;", "// rest of the method unchanged")),
    ("debugger_call", Case("breakpoint", "a.py", PYTHON, "    return", "    breakpoint()\n    return")),
    ("debugger_call", Case("debugger", "a.ts", "f();\n", "f", "debugger;\nf")),
    ("debugger_call", Case("pry", "a.rb", RUBY, "1", "binding.pry")),
    ("swapped_lfs_object", Case("another LFS object", "model.bin", POINTER, "aaaa", "bbbb")),
]
BROKEN = [
    Case("Latin-1", "a.py", f"# caf\udce9\n{PYTHON}", "(items):", "(items:"),
    Case("beside a type alias", "a.py", f"type X = int\n{PYTHON}", "(items):", "(items:"),
    Case("a lost indent", "a.py", PYTHON, "    count =", "count ="),
    Case("a stray indent", "a.py", PYTHON, "    return", "      return"),
    Case("Java", "A.java", JAVA, "1;", "(1;"),
    Case("Rust", "a.rs", RUST, "}", ""),
    Case("Ruby", "a.rb", RUBY, "end", ""),
    Case("YAML", "a.yaml", "a: [1]\n", "]", ""),
]
READABLE = [
    Case("new Python syntax", "a.py", PYTHON, "def _total(", "type Row = list[int]\n\n\ndef _total[T]("),
    Case("nested quotes", "a.py", PYTHON, "len(items)", 'f"{items["a"]}"'),
    Case("a lagging grammar, far from the edit", "a.go", LAGGING, "return 1", "return 2"),
    Case("Go's new with a value", "a.go", "package a\n\nvar b = 1\n", "1", "new(int32(3))"),
    Case("a module's type in TypeScript", "a.ts", "load();\n", "load", "load<typeof import('node:fs')>"),
    Case("brackets in a shell default", "a.sh", "true\n", "true", 'echo "a${b:+ ($b)}"'),
    Case("JSON with comments", "tsconfig.json", '{\n  // Why.\n  "target": "es5",\n}\n', "es5", "es6"),
    Case("a chart's template", "templates/a.yaml", "{{- if .On }}\nname: a\n{{- end }}\n", ": a", ": b"),
    Case(
        "a comment about existing code",
        "a.py",
        PYTHON,
        "    return",
        "    # Existing code expects a float.\n    return",
    ),
    Case("a heading's underline", "a.rst", "Summary\n", "\n", "\n=======\n"),
]
FREE = [
    Case("a comment", "a.py", PYTHON, "    return", "    # Why.\n    return"),
    Case("a docstring", "a.py", PYTHON, "    count", '    """The mean."""\n    count'),
    Case("a wrapped call", "a.py", PYTHON, "len(items)", "len(\n        items,\n    )"),
    Case("a wrapped value", "a.py", PYTHON, "sum(items) / count", "(\n        sum(items)\n        / count\n    )"),
    Case("prettier's run", "a.js", "f(x => g('a'))\n", "x => g('a'))", '(x) => g("a"));'),
    Case("another indent", "A.java", JAVA, "    ", "\t"),
    Case("line endings", "a.py", PYTHON, "\n", "\r\n"),
    Case("a test", "tests/test_a.py", "", "", "def test_a():\n    assert 1 + 1 == 2\n"),
    Case("a test within Rust", "a.rs", RUST, "}\n", "}\n#[test]\nfn g() {\n    assert!(f() > 0);\n}\n"),
    Case("a document", "README.md", "An app.\n", "An", "The"),
    Case("a lock file", "uv.lock", 'version = "1"\n', "1", "2"),
]


@pytest.mark.parametrize(("concern", "case"), CARELESS, ids=name_of)
def test_a_careless_change_is_refused(concern, case):
    assert ("careless", concern) in case.concerns


@pytest.mark.parametrize("path", ["deploy.sh", "Dockerfile"])
def test_a_deleted_file_is_refused(path):
    [reason] = judged(edit(path, "true\n", None)).objections
    assert (reason.code, reason.concern) == ("scope", "deleted_file")


@pytest.mark.parametrize("case", BROKEN, ids=name_of)
def test_a_file_that_stops_parsing_is_refused(case):
    assert case.concerns == {("contract", "broken")}


@pytest.mark.parametrize("case", READABLE, ids=name_of)
def test_valid_text_passes(case):
    assert case.concerns == set()


@pytest.mark.parametrize(
    "change",
    [
        edit("a.go", LAGGING, LAGGING.replace("Limit = 1", "Limit = 2")),
        edit("a.py", None, "def f(:\n"),
        edit("a.json", "{1", "{2"),
        edit("model.bin", None, POINTER),
    ],
    ids=lambda change: change.change.path,
)
def test_an_edit_that_cannot_be_parsed_is_unread(change):
    assert [reason.concern for reason in judged(change).objections] == ["unread"]


@pytest.mark.parametrize("case", FREE, ids=name_of)
def test_only_source_lines_cost(case):
    assert case.judged.lines == 0


def test_a_changed_line_costs_its_removal_and_its_addition():
    assert judged(edit("a.py", PYTHON, PYTHON.replace("/ count", "// count"))).lines == 2


def test_a_long_statement_costs_only_its_changed_lines():
    table = "TABLE = [\n" + "".join(f"    {number},\n" for number in range(50)) + "]\n"
    assert judged(edit("a.py", table, table.replace(" 7,", " 70,"))).lines == 2


def test_commenting_code_out_costs():
    assert judged(edit("a.js", "f();\ng();\n", "/*\nf();\ng();\n*/\n")).lines == 2


@pytest.mark.parametrize(("lines", "concerns"), [(MAX_FREE_LINES, []), (MAX_FREE_LINES + 1, ["size"])])
def test_free_lines_have_a_limit(lines, concerns):
    assert [reason.concern for reason in judged(edit("notes.md", "", "a\n" * lines)).objections] == concerns


@pytest.mark.parametrize(
    ("old", "new", "is_refused"),
    [
        ("# Tests.", "# Runs the tests.", False),
        ("# Quietly.", "# Loudly.", False),
        ("# Quietly.", "# ${{ github.event.issue.title }}", True),
        ("make test", "# make test", True),
    ],
)
def test_a_workflow_may_change_only_in_its_comments(old, new, is_refused):
    path = ".github/workflows/ci.yml"
    fix = judged(edit(path, WORKFLOW, WORKFLOW.replace(old, new)))
    reasons = list(JUDGE.path_reasons(path, Scope(expected=("**",)), comments_only=path in fix.comments_only))
    assert bool(reasons) == is_refused


def test_a_forbidden_path_may_not_change_even_in_its_comments():
    scope = Scope(expected=("**",), forbidden=("vault",))
    assert [reason.concern for reason in JUDGE.path_reasons("vault/a.yml", scope, True)] == ["protected_path"]
