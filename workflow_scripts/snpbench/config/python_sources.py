"""Finds the source of a user's own class, without importing it."""

import ast
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path


def import_root(module: str) -> tuple[Path | None, str]:
    """The folder to import `package.module` or `some/file.py` from, and its name there."""
    if module.endswith(".py"):
        path = Path(module).expanduser()
        return (path.parent if path.is_file() else None), path.stem
    if _module_file(Path(), module):
        return Path(), module
    spec = find_spec(module.partition(".")[0])  # of a top-level name, so nothing is imported
    places = list(spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    roots = [Path(place).parent for place in places if place]
    return next((root for root in roots if _module_file(root, module)), None), module


def source_files(module: str) -> list[Path]:
    """A module's source, and that of the modules beside it that it imports, however indirectly."""
    root, name = import_root(module)
    if root is None:
        return []
    # Beside an installed package lie all other libraries; those are not the user's code.
    installed = root.name in ("site-packages", "dist-packages")
    found: set[Path] = set()
    waiting = [name]
    while waiting:
        current = waiting.pop()
        if installed and current.partition(".")[0] != name.partition(".")[0]:
            continue
        if "." in current:
            waiting.append(current.rpartition(".")[0])
        if (file := _module_file(root, current)) and file not in found:
            found.add(file)
            waiting.extend(_imports(file, file.parent.relative_to(root).parts))
    return sorted(found)


def _module_file(root: Path, module: str) -> Path | None:
    stem = root.joinpath(*module.split("."))
    candidates = (stem / "__init__.py", stem.parent / f"{stem.name}.py")
    return next((path for path in candidates if path.is_file()), None)


def _imports(file: Path, package: tuple[str, ...]) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:
        return  # the job that imports it reports the line
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if node.level else []
            base += [node.module] if node.module else []
            yield from (".".join([*base, alias.name]) for alias in node.names)
