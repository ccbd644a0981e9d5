"""The words by which suspects are known. All are in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Files
SCRIPT_SUFFIXES = _words(".py .sh .bash .js .mjs .cjs .ts .rb .pl .php .ps1 .csx")
IMAGE_SUFFIXES = _words(".png .jpg .jpeg .gif .webp .webm .mp4")
LEFTOVER_SUFFIXES = _words(".orig .rej .bak .backup .swp .swo .tmp .pyc .pending-snap .tsbuildinfo .pid")
LEFTOVER_FILES = _words(".ds_store thumbs.db nohup.out .coverage .eslintcache .phpunit.result.cache")
OUTPUT_SUFFIXES = _words(".log .out .err .trx .binlog .lcov .prof .pprof .cpuprofile .sarif .har")
DATA_SUFFIXES = _words(".txt .json .jsonl .xml .html .csv .tsv .dat .diff .patch")
PACKED_SUFFIXES = _words(".zip .tar .gz .tgz .db .sqlite .sqlite3 .exe .test .nupkg .whl .deb .apk")

# What a project puts at its root on purpose, by any word of the name.
STANDARD = _words(
    """readme license licence licenses copying copyright notice notices authors contributors maintainers owners
    changelog history news contributing conduct security privacy support governance install version credits
    acknowledgements requirements constraints cmake robots llms runtime agents agent claude gemini copilot skill
    template config settings schema package manifest lock baseline allowlist ignore words wordlist dictionary"""
)
# These outweigh the words below, as in RELEASE_NOTES.md or audit.config.json.
NEVER_WORK = _words("readme changelog license release requirements template config schema baseline")
STANDARD_FILES = _words("review.md audit-ci.json")
# What is written about a piece of work, and not about the product.
WORK = _words(
    """findings report reports summary analysis audit review reviews investigation proposal planning progress
    session scratch scratchpad notes todo tasks task response feedback comments results result verification
    completion complete completed fix fixes fixed pr issue phase implementation walkthrough research recap
    status draft temp tmp wip worklog prompt artifact assessment"""
)
OUTPUT = _words(
    """output out stdout stderr log logs result results report dump diff debug tmp temp scratch capture coverage
    failures failure errors comments reviews feedback threads audit response pr issue issues msg"""
)
SCREENSHOT = _words("screenshot screenshots verification verify before after debug tmp temp")
THROWAWAY = _words("scratch scratchpad tmp temp debug repro reproduce throwaway oneoff")
ONE_OFF_VERBS = _words("fix patch verify check analyze analyse apply update replace resolve try quick inspect")

# Folders
WORK_FOLDERS = _words("scratch scratchpad plans handoff handoffs handover handovers")
SCRATCH_FOLDERS = _words("scratch scratchpad tmp temp")
TOOL_FOLDERS = _words(
    """node_modules __pycache__ .venv .pytest_cache .mypy_cache .ruff_cache .gradle .next .turbo .cache htmlcov
    .nyc_output playwright-report .playwright-mcp .playwright-cli .worktrees
    .pi-subagents .planning .superpowers benchmarkdotnet.artifacts"""
)
RESULT_FOLDERS = _words("test-results testresults")  # source may go by these names too
# Inside a hidden folder, where a tool writes as it runs.
RUN_FOLDERS = _words("runs reports logs sessions state tmp temp evidence artifacts output checkpoints")
BUILD_FOLDERS = _words("dist out output build target bin obj coverage logs tmp temp results reports artifacts")
# What people write for a tool to read.
INSTRUCTION_FOLDERS = _words("skills commands agents prompts rules templates instructions workflows hooks steering")
SETTINGS_FOLDERS = _words(
    """.github .gitlab .gitea .forgejo .circleci .buildkite .ci .changeset .changes .changelog .devcontainer .vscode
    .idea .obsidian .husky .githooks .config .cargo .mvn .yarn .storybook .well-known .claude .claude-plugin .codex
    .codex-plugin .cursor .gemini .agent .agents .windsurf .clinerules .junie .kiro"""
)
FIXTURE_FOLDERS = _words("fixtures __fixtures__ testdata test-data test_data snapshots __snapshots__ golden")
