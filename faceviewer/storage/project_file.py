"""A project as a TOML file. Its entries follow from the fields of `Project`, and their types."""

# On ten thousand reviewed scans, pathlib is much slower than os.path.
# ruff: noqa: PTH100, PTH110, PTH111, PTH113, PTH117, PTH118

from __future__ import annotations

import ntpath
import os
from contextlib import AbstractContextManager, suppress
from dataclasses import MISSING, asdict, dataclass, fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints
from urllib.parse import quote, unquote

import tomli_w

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import PROJECT_SUFFIX, Project, is_project
from faceviewer.core.registry import MATCHERS, names_code
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.io.atomic import write_text
from faceviewer.storage.settings_file import settings_of
from faceviewer.storage.toml_file import check_name, check_version, reading_toml

FORMAT_VERSION = 1
MAX_MB = 20  # room for a review of every scan in a large database
HEADING = "# faceviewer project: paths and settings. It holds no face.\n"
WANTED = {bool: "true or false", str: "text in quotes", Path: "a path in quotes"}
_hints_of = cache(get_type_hints)


def load_project(path: Path | str) -> Project:
    """Read a project file, which never runs code. Raises `FaceviewerError` on a fault.

    Parameters
    ----------
    path : path

    Returns
    -------
    Project
        With absolute paths. Those that lead nowhere are kept; `missing()` lists them.

    Examples
    --------
    >>> fv.save_project("study.project", fv.Project(gallery=Path("gallery")))
    >>> project = fv.load_project("study.project")
    >>> fv.open_gallery(project.gallery, project.settings).people
    ('Ada', 'Ben', 'Cyd', 'Dee')
    """
    file = Path(_absolute(path))
    with reading_project(file) as table:
        return replace(project_of(table, file.parent), file=file)


def save_project(path: Path | str, project: Project) -> None:
    """Write a project file, whole or not at all. It replaces no file but another project.

    Paths inside its folder are stored relative to it. A name of code is left out.

    Parameters
    ----------
    path : path
        It ends in ".project".
    project : Project

    Examples
    --------
    >>> fv.save_project("study.project", fv.Project(scans=(Path("probes"),)))
    """
    file = Path(_absolute(path))
    if not is_project(file):
        raise FaceviewerError(f"{path} is no name for a project. Use a file NAME{PROJECT_SUFFIX}.")
    if os.path.isfile(file) and file.stat().st_size:
        try:
            with reading_project(file) as table:
                _take_version(table)
        except FaceviewerError as error:
            raise FaceviewerError(f"Choose another name; nothing was replaced. {error}") from error
    write_text(file, project_text(table_of(replace(project, file=None), file.parent)))


def reading_project(path: Path) -> AbstractContextManager[dict[str, Any]]:
    return reading_toml(path, "project", MAX_MB, 'gallery = "scans/gallery"')


def project_text(table: dict[str, Any]) -> str:
    return HEADING + tomli_w.dumps(table)


def code_left_out(project: Project) -> str:
    """Say which names of code a file will not keep, if any."""
    code = ", ".join(_code_in(project))
    return code and f"A project never runs code, so {code} is left out."


def table_of(project: Project, folder: Path | None) -> dict[str, Any]:
    """Return what a file in `folder` holds. With none, every path is absolute."""
    setup = project.evaluation
    if setup.variants:
        setup = replace(setup, variants=tuple(v for v in setup.variants if not _is_code(v)))
    if any(map(_is_code, setup.sweep_values.split(","))):
        setup = replace(setup, sweep_setting="", sweep_values="")
    table = _stored(replace(project, evaluation=setup), folder)
    is_whole = not folder or all(_relative(path, folder) for path in project.paths)
    return {"version": FORMAT_VERSION} | ({} if is_whole else {"saved_in": _text(folder)}) | table


def project_of(table: dict[str, Any], folder: Path) -> Project:
    """Undo `table_of`."""
    _take_version(table)
    saved_in = _Reader(folder, folder).value(table.pop("saved_in", "."), Path, "saved_in")
    project: Project = _Reader(folder, saved_in).value(table, Project, "")
    if code := _code_in(project):
        raise FaceviewerError(
            f"It names {code[0]}, but a project file never runs code. Install it as a plug-in, "
            "or name it on the command line."
        )
    for name in project.evaluation.variants or ():
        check_name(name, [*MATCHERS, *PRESETS], "matcher or preset")
    return project


def _take_version(table: dict[str, Any]) -> None:
    if "version" not in table:
        raise FaceviewerError(f"It is not a project, which starts with version = {FORMAT_VERSION}.")
    check_version(table.pop("version"), FORMAT_VERSION)


def _stored(value: Any, folder: Path | None) -> Any:
    if isinstance(value, Settings):
        chosen = asdict(value) | {"model": _stored(value.model_path or "", folder)}
        return {name: v for name, v in chosen.items() if name == "model" or not _is_code(v)}
    if is_dataclass(value):
        given = ((each, getattr(value, each.name)) for each in fields(value))
        return {
            each.name: _stored(v, folder)
            for each, v in given
            if v is not None and (v != each.default or isinstance(v, Settings))
        }
    if isinstance(value, tuple | list):
        return [_stored(each, folder) for each in value]
    if isinstance(value, Path):
        text = str(value)
        if not _is_foreign(text):
            text = (folder and _relative(value, folder)) or _absolute(value)
        return _text("./" * text.startswith("~") + text.replace(os.sep, "/"))
    return _text(value) if isinstance(value, str) else value


def _text(text: object) -> str | dict[str, str]:
    """TOML holds only Unicode, and a file's name may be any bytes."""
    with suppress(UnicodeEncodeError):
        return str(text).encode().decode()
    return {"escaped": quote(str(text), errors="surrogateescape")}


@dataclass(frozen=True)
class _Reader:
    """Checks and converts the entries of a file that is now in `folder`."""

    folder: Path
    saved_in: Path

    def value(self, given: Any, kind: Any, name: str) -> Any:
        if isinstance(given, dict) and isinstance(given.get("escaped"), str):
            given = unquote(given["escaped"], errors="surrogateescape")
        origin, options = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            return self.value(given, options[0], name)  # the other is None
        if origin is tuple:
            items = given if isinstance(given, list) else [given]
            return tuple(self.value(item, options[0], name) for item in items)
        if origin is Literal:
            if (word := str(given).strip().lower()) in options:
                return word
            raise FaceviewerError(f"{name} is {given!r}, but must be one of {', '.join(options)}.")
        if is_dataclass(kind) and isinstance(given, dict):
            return self._settings(given) if kind is Settings else self._record(given, kind, name)
        if kind is Path and isinstance(given, str) and given.strip() and "\0" not in given:
            return Path(self._path(given))
        if type(given) is not kind:
            wanted = WANTED.get(kind, f"a section, [{name}]")
            raise FaceviewerError(f"{name} is {given!r}, but must be {wanted}.")
        return given

    def _record(self, table: dict[str, Any], kind: Any, name: str) -> Any:
        hints, prefix = _hints_of(kind), f"{name}." * bool(name)
        for key in table:
            check_name(key, hints, f"entry of [{name}] called" if name else "entry")
        for each in fields(kind):
            if each.default is MISSING and each.name not in table:
                raise FaceviewerError(f"An entry of {name} has no {each.name}.")
        return kind(**{key: self.value(v, hints[key], prefix + key) for key, v in table.items()})

    def _settings(self, table: dict[str, Any]) -> Settings:
        model = table.pop("model", "")
        settings = settings_of(table, Settings())
        model = model or settings.model
        return replace(settings, model=str(self.value(model, Path, "model"))) if model else settings

    def _path(self, text: str) -> str:
        if _is_foreign(text):
            return text
        if not os.path.isabs(text):
            return _absolute(os.path.join(self.folder, os.path.expanduser(text)))
        if self.saved_in != self.folder and not os.path.exists(text):
            with suppress(ValueError):  # another drive
                moved = _absolute(self.folder / os.path.relpath(text, self.saved_in))
                return moved if os.path.exists(moved) else text
        return text


def _is_foreign(path: str) -> bool:
    """Tell whether a path is absolute on another system only. It is kept as it is."""
    return not os.path.isabs(path) and ntpath.splitdrive(path)[1].startswith(("/", "\\"))


def _relative(path: Path, folder: Path) -> str | None:
    for tidy in (_absolute, os.path.realpath):  # either may have been reached through a link
        inner, outer = (os.path.join(tidy(each), "") for each in (path, folder))
        if inner.startswith(outer):
            return inner[len(outer) : -1] or "."
    return None


def _absolute(path: Path | str) -> str:
    """Without "..", and with links left as they are."""
    return os.path.abspath(path)


def _code_in(project: Project) -> list[str]:
    settings, setup = project.settings, project.evaluation
    tried = *(setup.variants or ()), *setup.sweep_values.split(",")
    names = settings.registration, settings.matcher, *tried
    return [*dict.fromkeys(name.strip() for name in names if _is_code(name))]


def _is_code(value: object) -> bool:
    return isinstance(value, str) and names_code(value.strip())
