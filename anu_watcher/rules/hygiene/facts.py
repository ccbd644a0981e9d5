"""What a repository shows about the files that look like artifacts."""

from typing import NamedTuple


class Suspicion(NamedTuple):
    """Why a new file looks like an artifact, and what would clear it."""

    why: str
    home: str | None = None  # cleared if the base has this folder
    mention: str | None = None  # cleared if a file that is no suspect holds this text
    is_by_place: bool = False  # cleared unless the base keeps its root free of such files
    needs_ignore_rule: bool = False  # cleared unless the base's ignore rules cover it


class RepositoryFacts(NamedTuple):
    ignored: frozenset[str] = frozenset()  # the suspects that the base's ignore rules cover
    base_folders: frozenset[str] = frozenset()  # the base's top folders, and those of the suspects' homes that it has
    base_root_files: frozenset[str] = frozenset()
    mentioned: frozenset[str] = frozenset()  # the suspects' mentions that some other file holds
