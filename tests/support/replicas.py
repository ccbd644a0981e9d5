"""Repositories that git makes once, and that later tests get as copies, in a tenth of the time."""

import os

_NAME_THEIR_PLACE = ("config", "gitdir", ".git")  # git's files that hold absolute paths
_originals = {}


def make_or_copy(recipe, root, folders, make):
    """`make` fills these folders of `root`. It runs only for a `recipe`, and settings of git, that are new."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("GIT_"))
    key = repr((recipe, settings))
    if key in _originals:
        _write(root, *_originals[key])
    else:
        make()
        _originals[key] = (root, list(_read(root, folders)))


def _read(root, folders):
    """Yields each path below `root`, parents first, with its content, which is None for a folder."""
    for folder in folders:
        for path in [folder, *sorted(folder.rglob("*"))]:
            content = None if path.is_dir() else path.read_bytes()
            yield str(path.relative_to(root)), content


def _write(root, original_root, entries):
    for name, content in entries:
        path = os.path.join(root, name)
        if content is None:
            os.makedirs(path, exist_ok=True)
            continue
        if os.path.basename(name) in _NAME_THEIR_PLACE:
            content = content.replace(bytes(original_root), bytes(root))
        with open(path, "wb") as file:
            file.write(content)
