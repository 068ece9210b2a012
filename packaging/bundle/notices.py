"""Gather the licences of everything that went into the bundle."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
_COMMON = Path("/usr/share/common-licenses")
_QT = """\
Qt and PySide6 are used under the GNU Lesser General Public License, version 3
(https://www.gnu.org/licenses/lgpl-3.0.txt). They are unmodified shared libraries in the PySide6
folder, and you may replace them. Their source is at https://download.qt.io/official_releases/,
and the notices of the libraries inside Qt are at https://doc.qt.io/qt-6/licenses-used-in-qt.html.
"""


def write_notices(path: Path, entries: Iterable[tuple[str, str, str]]) -> Path:
    """Write one text for PyInstaller's (name, source file, kind) entries."""
    sources = {Path(source) for _, source, _ in entries if source and Path(source).is_absolute()}
    sections = {"Qt": _QT, f"Python {sys.version.split()[0]}": _python_licence()}
    for package in distributions():
        files = {Path(str(file.locate())) for file in package.files or ()}
        if files & sources:
            sections[f"{package.name} {package.version}"] = _package_licence(package)
            sources -= files
    sections |= dict(_system_licences(sources))
    quoted = re.findall(rf"{_COMMON}/([\w.-]*\w)", "".join(sections.values()))
    for name in sorted({"LGPL-3", "GPL-3", *quoted}):
        if (_COMMON / name).is_file():
            sections[f"Text of {name}"] = _read(_COMMON / name)
    rule = "=" * 79
    text = "".join(f"{rule}\n{title}\n{rule}\n\n{body}\n\n" for title, body in sections.items())
    path.write_text(text, encoding="utf-8")
    return path


def _package_licence(package: Distribution) -> str:
    about = package.metadata
    stated = about.get("License-Expression") or about.get("License") or ""
    kinds = [line for line in about.get_all("Classifier", []) if line.startswith("License")]
    texts = dict.fromkeys(
        _read(Path(str(file.locate())))
        for file in package.files or ()
        if (_LICENCE_FILE.search(file.name) or "licenses" in file.parts[:2])
        and file.suffix not in (".py", ".pyc", ".pyi", ".so")
    )
    if not (stated or kinds or texts):
        raise RuntimeError(f"{package.name} states no licence")
    heading = stated.partition("\n")[0] if texts else stated
    return "\n\n".join(filter(None, [heading or "\n".join(kinds), *texts]))


def _python_licence() -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    return _read(next(filter(Path.is_file, (Path(folder, "LICENSE.txt") for folder in folders))))


def _system_licences(sources: set[Path]) -> Iterator[tuple[str, str]]:
    """Debian and its kin can say which package each copied library came from."""
    libraries = sorted({f"*/{path.resolve().name}" for path in sources if ".so" in path.suffixes})
    if not (libraries and shutil.which("dpkg-query")):
        return
    found = subprocess.run(["dpkg-query", "-S", *libraries], capture_output=True, text=True).stdout
    for name in sorted({line.partition(":")[0] for line in found.splitlines()}):
        if (notice := Path("/usr/share/doc", name, "copyright")).is_file():
            yield name, _read(notice)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
