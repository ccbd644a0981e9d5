"""New files that look like artifacts, and how the repository's own evidence settles each."""

import re
from collections.abc import Sequence

from anu_watcher.model.change import Change
from anu_watcher.model.paths import is_prose, is_test
from anu_watcher.rules.hygiene import words
from anu_watcher.rules.hygiene.facts import RepositoryFacts, Suspicion
from anu_watcher.rules.hygiene.names import Name, document_kind

GITLINK = "160000"
_IGNORED = "the base's ignore rules"
_NOT_CODE = words.IMAGE_SUFFIXES | words.OUTPUT_SUFFIXES | words.DATA_SUFFIXES | words.PACKED_SUFFIXES | {".md"}
_SELDOM_AT_THE_ROOT = _NOT_CODE - {".md", ".json", ".xml", ".html"}


def suspicion(change: Change, task_ids: Sequence[str]) -> Suspicion | None:
    """What a new file looks like, if it looks like an artifact at all."""
    name = Name.of(change.path)
    if not words.FIXTURE_FOLDERS.isdisjoint(name.folders):
        return None
    if change.new_mode == GITLINK:
        return Suspicion("a nested repository that is no submodule")
    if found := _in_a_tools_folder(name) or _leftover(name):
        return found
    if not name.folders:
        return _root_script(name) or _root_file(name)
    if _is_instruction(name):
        return None
    if found := _work_document(name, task_ids) or _in_a_scratch_folder(name):
        return found
    return _in_a_hidden_folder(name) or _perhaps_ignored(name)


def convicts(path: str, suspicion: Suspicion, facts: RepositoryFacts) -> str | None:
    """Why the suspect is an artifact, or None if the repository clears it."""
    is_at_home = suspicion.home in facts.base_folders
    if suspicion.needs_ignore_rule and is_at_home:
        return None
    if path in facts.ignored:
        return _IGNORED
    if suspicion.needs_ignore_rule or is_at_home or suspicion.mention in facts.mentioned:
        return None
    if suspicion.is_by_place and not _root_is_free_of(Name.of(path).suffix, facts):
        return None
    return suspicion.why


def _root_is_free_of(suffix: str, facts: RepositoryFacts) -> bool:
    """Whether the base sorts its files into folders, and has put none with this suffix at its root by choice."""
    if all(folder.startswith(".") for folder in facts.base_folders):
        return False
    names = map(Name.of, facts.base_root_files)
    return not any(name.suffix == suffix and not _is_standard(name) and not _named_kind(name) for name in names)


def _is_standard(name: Name) -> bool:
    return not words.STANDARD.isdisjoint(name.words)


def _is_instruction(name: Name) -> bool:
    """A README, a skill, a prompt or a template may be about handoffs or plans without being one."""
    if name.file in ("readme.md", "skill.md", "agents.md", "claude.md"):
        return True
    return name.is_document and not words.INSTRUCTION_FOLDERS.isdisjoint(name.folders)


def _in_a_tools_folder(name: Name) -> Suspicion | None:
    # The file's own name counts, since it may be a link to such a folder.
    for depth, part in enumerate((*name.folders, name.file)):
        if part in words.TOOL_FOLDERS or (part in words.RESULT_FOLDERS and name.suffix in _NOT_CODE):
            return Suspicion(f"{part}/, which a tool writes", home=name.up_to(depth))
    repository = re.match(r"(.*?\.git)/(HEAD|config|description|packed-refs|(objects|refs|hooks|info)/.*)$", name.path)
    if repository and not is_test(name.path):
        return Suspicion("a repository's own files", home=repository[1])
    return None


def _leftover(name: Name) -> Suspicion | None:
    if name.file not in words.LEFTOVER_FILES and name.suffix not in words.LEFTOVER_SUFFIXES and name.file[-1] != "~":
        return None
    why = "a backup, or another file that a tool left behind"
    if is_test(name.path):  # it may be a test's input
        return Suspicion(why, mention=name.basename)
    return Suspicion(why)


def _root_script(name: Name) -> Suspicion | None:
    if name.suffix not in words.SCRIPT_SUFFIXES or is_test(name.path) or _is_standard(name):
        return None
    why = "a throwaway script at the root, which nothing refers to"
    module = name.basename.rpartition(".")[0]
    first_word = "".join(name.words[:1])
    if first_word in words.THROWAWAY:
        return Suspicion(why, mention=module)
    if first_word in words.ONE_OFF_VERBS:
        return Suspicion(why, mention=module, is_by_place=True)
    return None


def _root_file(name: Name) -> Suspicion | None:
    if name.suffix in words.OUTPUT_SUFFIXES:  # what refers to it is the command that writes it
        return Suspicion("a command's output at the root")
    if kind := _named_kind(name):
        return Suspicion(f"{kind} at the root, which nothing refers to", mention=name.basename)
    if _is_standard(name) or name.file.startswith("."):
        return None
    if name.suffix in _SELDOM_AT_THE_ROOT:
        why = f"a stray *{name.suffix} at the root, which nothing refers to"
        return Suspicion(why, mention=name.basename, is_by_place=True)
    return _perhaps_ignored(name)


def _named_kind(name: Name) -> str | None:
    """What a file's name says that it is, if that is a by-product of work."""
    if name.file in words.STANDARD_FILES or not words.NEVER_WORK.isdisjoint(name.words):
        return None
    if name.suffix in (".diff", ".patch"):
        return "a saved diff"
    if name.suffix in words.DATA_SUFFIXES and not words.OUTPUT.isdisjoint(name.words):
        return "a command's output"
    if name.suffix in words.IMAGE_SUFFIXES and not words.SCREENSHOT.isdisjoint(name.words):
        return "a screenshot"
    if is_prose(name.path) and not words.WORK.isdisjoint(name.words):
        return "a work note"
    return None


def _work_document(name: Name, task_ids: Sequence[str]) -> Suspicion | None:
    if not name.is_document:
        return None
    kind = document_kind(name)
    for depth, folder in enumerate(name.folders):
        if folder.lstrip("._") in words.WORK_FOLDERS and (kind or is_prose(name.path)):
            return Suspicion(f"a new document under {folder}/", home=name.up_to(depth))
    if kind and _is_named_after_a_task(name, task_ids):
        why = f"a new {kind} document named after a task"
        if re.search("task|plan|spec|decision", name.folders[-1]):
            return Suspicion(why, home=name.up_to(len(name.folders) - 1))
        return Suspicion(why)
    if is_prose(name.path) and re.match(r"\.?(scratch|pr[-_](body|description))", name.file):
        return Suspicion("a work note, which nothing refers to", mention=name.basename)
    return None


def _is_named_after_a_task(name: Name, task_ids: Sequence[str]) -> bool:
    ids = "|".join([r"task[-_ ]?\d+", *(re.escape(task.lower()) for task in task_ids)])
    return bool(re.search(rf"(?<![a-z0-9])({ids})(?![a-z0-9])", name.file))


def _in_a_scratch_folder(name: Name) -> Suspicion | None:
    if name.folders[0].lstrip("._") not in words.SCRATCH_FOLDERS or name.file.startswith(".git"):
        return None
    return Suspicion(f"a new scratch folder, {name.up_to(0)}/", home=name.up_to(0))


def _in_a_hidden_folder(name: Name) -> Suspicion | None:
    hidden = next((depth for depth, folder in enumerate(name.folders) if folder.startswith(".")), None)
    if hidden is None or is_test(name.path):
        return None
    below = "".join(name.folders[hidden + 1 : hidden + 2])
    is_written = below in ("dist", "cache") or (below in words.RUN_FOLDERS and name.suffix in _NOT_CODE)
    if is_written and name.folders[hidden] != ".github":
        return Suspicion(f"{name.up_to(hidden + 1)}/, which a tool writes", home=name.up_to(hidden + 1))
    if name.suffix not in _NOT_CODE:
        return None
    if hidden == 0 and name.folders[0] not in words.SETTINGS_FOLDERS and not _is_standard(name):
        folder = name.up_to(0)
        return Suspicion(f"the new hidden folder {folder}/, which nothing refers to", home=folder, mention=folder)
    return Suspicion(_IGNORED, home=name.up_to(min(hidden + 1, len(name.folders) - 1)), needs_ignore_rule=True)


def _perhaps_ignored(name: Name) -> Suspicion | None:
    """Much that lies in such places is meant to be there, so only the repository's own ignore rules can tell."""
    if is_test(name.path) or (name.suffix and name.suffix not in _NOT_CODE):
        return None
    for depth, folder in enumerate(name.folders):
        if folder in words.BUILD_FOLDERS:
            return Suspicion(_IGNORED, home=name.up_to(depth), needs_ignore_rule=True)
    if not name.folders or name.suffix in words.OUTPUT_SUFFIXES:
        return Suspicion(_IGNORED, needs_ignore_rule=True)
    return None
