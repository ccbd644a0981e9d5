"""A contract is what the base offers to outsiders."""

import pytest

from tests.support.diffs import Case, edit, judged, name_of

PYTHON = "def total(items, rounding):\n    return sum(items)\n"
SCRIPT = "export interface Row {\n  id: string;\n  size: number;\n}\nexport function area(w: number, h: number) {}\n"
RUST = "pub fn width(line: &str, tabs: usize) -> usize {\n    line.len()\n}\n"
JAVA = "public class Text {\n    public int width(String line, int tabs) {\n        return 1;\n    }\n}\n"
CSHARP = "public class Text\n{\n    public int Width(string line, int tabs)\n    {\n        return 1;\n    }\n}\n"
RUBY = "class Text\n  def width(line, tabs)\n    1\n  end\n\n  def height\n    2\n  end\nend\n"
GO = "package text\n\nfunc Width(line string, tabs int) int {\n\treturn 1\n}\n"
CLAP = "#[derive(Parser)]\nstruct Cli {\n    /// Says more.\n    #[arg(long)]\n    verbose: bool,\n}\n"
CYCLOPTS = "@app.command\ndef sync(*, dry_run: Annotated[bool, Parameter(name='--dry-run')] = False):\n    go()\n"
FLASK = '@app.get("/users")\ndef _users():\n    return jsonify({"id": 1, "name": name})\n'
EXPRESS = 'router.get("/users", (req, res) => {\n  res.json({ id, name });\n});\n'
FLAGS = 'def _parser():\n    parser.add_argument("--out")\n'
PRIVATE_PACKAGE = {"package.json": '{"private": true}'}
COMMAND = {"pyproject.toml": "[project.scripts]"}
TWO_ROUTES = FLASK + FLASK.replace("users", "teams").replace("1", "2")
LIBRARY = {"package.json": '{"main": "index.js"}'}

BROKEN = [
    Case("a dropped Python parameter", "app.py", PYTHON, ", rounding", ""),
    Case("a dropped parameter in Latin-1", "app.py", f"# caf\udce9\n{PYTHON}", ", rounding", ""),
    Case("a dropped parameter beside a type alias", "app.py", f"type X = int\n{PYTHON}", ", rounding", ""),
    Case("a changed default", "app.py", "def f(a: int = 1):\n    pass\n", "= 1", "= 2"),
    Case("a function that becomes a coroutine", "app.py", PYTHON, "def", "async def"),
    Case("a dropped Rust parameter", "src/text.rs", RUST, ", tabs: usize", ""),
    Case("a changed Rust result", "src/text.rs", RUST, "-> usize", "-> u8"),
    Case("a dropped Java parameter", "src/Text.java", JAVA, ", int tabs", ""),
    Case("a changed Java result", "src/Text.java", JAVA, "int width", "long width"),
    Case("a dropped C# parameter", "src/Text.cs", CSHARP, ", int tabs", ""),
    Case("a dropped Ruby parameter", "lib/text.rb", RUBY, ", tabs", ""),
    Case("a Ruby method made private", "lib/text.rb", RUBY, "\n\n", "\n\n  private\n\n"),
    Case("a dropped Go parameter", "text/text.go", GO, ", tabs int", ""),
    Case("a changed Go parameter type", "text/text.go", GO, "tabs int", "tabs bool"),
    Case("a library's dropped member", "src/row.ts", SCRIPT, "  size: number;\n", "", LIBRARY),
    Case("a library's retyped member", "src/row.ts", SCRIPT, "size: number", "size: string", LIBRARY),
    Case("a library's new function", "src/row.ts", SCRIPT, "{}\n", "{}\nexport function perimeter() {}\n", LIBRARY),
    Case("a CommonJS signature", "a.js", "function f(a, b) {}\nmodule.exports = { f };\n", "a, b", "a"),
    Case("a renamed clap flag", "src/main.rs", CLAP, "verbose", "loud"),
    Case("a clap flag given another name", "src/main.rs", CLAP, "(long)", '(long = "loud")'),
    Case("a renamed cyclopts flag", "_cli.py", CYCLOPTS, "--dry-run", "--preview"),
    Case("a renamed cyclopts parameter", "_cli.py", CYCLOPTS, "dry_run", "preview"),
    Case("a new flag", "cli.py", FLAGS, '"--out")\n', '"--out")\n    parser.add_argument("--fast")\n'),
    Case("a dropped response field in Python", "web.py", FLASK, ', "name": name', ""),
    Case("a dropped response field in an application", "web.js", EXPRESS, ", name", "", PRIVATE_PACKAGE),
    Case("a field that another route keeps", "web.py", TWO_ROUTES, '"id": 1, "name": name', '"id": 1'),
    Case("a library's new option", "src/row.ts", SCRIPT, "h: number", "h: number, unit?: string", LIBRARY),
    Case("a renamed procedure", "a.ts", "router({ list: procedure.query(f) });\n", "list", "all", PRIVATE_PACKAGE),
    Case("a dropped parameter in a command's module", "tool/sums.py", PYTHON, ", rounding", "", COMMAND),
    Case("a renamed variable", "a.py", 'def _f():\n    return os.getenv("APP_MODE")\n', "APP_MODE", "APP_KIND"),
]
KEPT = [
    Case("a new helper", "app.py", PYTHON, "sum(items)\n", "add(items)\n\n\ndef add(items):\n    return sum(items)\n"),
    Case("a new optional parameter", "app.py", PYTHON, "rounding", "rounding, *, start=0"),
    Case("new annotations", "app.py", PYTHON, "items, rounding)", "items: dict[str, int], rounding: int) -> int"),
    Case("a function moved and imported", "app.py", PYTHON, PYTHON, "from .sums import total\n"),
    Case("a private module's function", "pkg/_sums.py", PYTHON, ", rounding", ""),
    Case("a function that this PR brought in", "app.py", PYTHON, "total", "add_up", {"app.py": "X = 1\n"}),
    Case("a flag that this PR brought in", "cli.py", FLAGS, "--out", "--output", {"cli.py": ""}),
    Case("a signature put back", "app.py", PYTHON, ", rounding", "", {"app.py": "def total(items):\n    pass\n"}),
    Case("an application's type", "src/row.ts", SCRIPT, "  size: number;\n", "", PRIVATE_PACKAGE),
    Case("an application's export", "src/row.ts", SCRIPT, "area", "surface", PRIVATE_PACKAGE),
    Case("a renamed TypeScript parameter", "src/row.ts", SCRIPT, "w: ", "width: ", LIBRARY),
    Case("a renamed Go parameter", "text/text.go", GO, "tabs int", "stops int"),
    Case("an internal Go package", "internal/text/text.go", GO, ", tabs int", ""),
    Case("a Rust command's function", "src/text.rs", RUST, ", tabs: usize", "", {"Cargo.toml": "", "src/main.rs": ""}),
    Case("an Android app's method", "src/Text.java", JAVA, ", int tabs", "", {"build.gradle": "android.application"}),
    Case("a command's own type", "tool/row.py", "class Row:\n    size: int\n", "size", "width", COMMAND),
    Case("a clap flag's help", "src/main.rs", CLAP, "Says more", "Says much more"),
    Case("a linter's setting", ".eslintrc.json", '{\n  "root": true\n}\n', "root", "strictly"),
]
STORED = [
    Case("serde", "src/main.rs", "#[derive(Serialize)]\nstruct Row {\n    size: u8,\n}\n", "size", "width"),
    Case("zod", "a.ts", "const Row = z.object({ size: z.number() });\n", "size", "width", PRIVATE_PACKAGE),
    Case("Prisma", "schema.prisma", "model Row {\n  size Int\n}\n", "Int", "String"),
]
DEPENDENCIES = [
    Case("gemspec", "a.gemspec", 'Spec.new do |s|\n  s.name = "a"\nend\n', "end", '  s.add_dependency "rack"\nend'),
    Case("Cargo", "Cargo.toml", '[dependencies]\nlog = "0.4"\n', "log", 'rand = "0.8"\nlog'),
    Case("requirements", "requirements.txt", "click>=8\n", "click", "rich\nclick"),
    Case("Gradle", "build.gradle", "dependencies {\n  api 'a:b:1'\n}\n", "}", "  implementation 'c:d:2'\n}"),
    Case("NuGet", "a.csproj", "<ItemGroup>\n</ItemGroup>\n", "</", '<PackageReference Include="Polly" />\n</'),
]


@pytest.mark.parametrize("case", BROKEN, ids=name_of)
def test_a_changed_contract_is_refused(case):
    assert case.concerns == {("contract", "public_interface")}


@pytest.mark.parametrize("case", STORED, ids=name_of)
def test_a_changed_stored_format_is_refused(case):
    assert case.concerns == {("contract", "stored_format")}


@pytest.mark.parametrize("case", KEPT, ids=name_of)
def test_what_outsiders_cannot_notice_passes(case):
    assert case.concerns == set()


@pytest.mark.parametrize("case", DEPENDENCIES, ids=name_of)
def test_a_new_dependency_is_refused(case):
    assert case.concerns == {("scope", "new_dependency")}


def test_a_version_bump_is_no_new_dependency():
    assert judged(edit("Gemfile", 'gem "rack", "~> 2"\n', 'gem "rack", "~> 3"\n')).objections == ()


def test_a_go_function_may_move_within_its_package():
    empty = "package text\n"
    assert judged(edit("text/a.go", GO, empty), edit("text/b.go", empty, GO)).objections == ()


def test_a_reason_shows_both_signatures():
    [reason] = BROKEN[0].judged.objections
    assert reason.detail == "app.py: function total changes from (items, rounding) to (items)"
