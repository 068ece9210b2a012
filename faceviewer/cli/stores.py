"""The commands for settings, the cache and saved corrections."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faceviewer.cli.options import Json, Paths
from faceviewer.cli.output import SOME_FAILED, counted, say, show, show_json
from faceviewer.core.corrections import NO_CORRECTIONS
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import cache_folder
from faceviewer.core.scan import scan_key
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import scans_in
from faceviewer.io.failures import ScanReadError
from faceviewer.pipeline.source import read_source
from faceviewer.storage.cache import cache_bytes, clear_cache
from faceviewer.storage.corrections import corrected_keys, delete_corrections, load_corrections
from faceviewer.storage.settings_file import settings_text


def show_settings(settings: Settings) -> None:
    print(settings_text(settings), end="")


def cache_info() -> None:
    show(f"{cache_bytes() / 1e6:,.1f} MB of analysed scans in {cache_folder()}")


def cache_clear() -> None:
    size = cache_bytes()
    clear_cache()
    show(f"Deleted {size / 1e6:,.1f} MB.")


def list_corrections(paths: Paths, as_json: Json = False) -> int:
    keys, status = _keys_of(paths)
    for path, key in keys.items():
        if (corrections := load_corrections(key)) != NO_CORRECTIONS:
            values = asdict(corrections).items()
            changed = {name: v for name, v in values if v != getattr(NO_CORRECTIONS, name)}
            if as_json:
                show_json({"file": str(path)} | changed)
            else:
                method = changed.pop("made_under", None)
                under = f"  (under {method})" * bool(method)
                show(f"{path}  {', '.join(changed)}{under}")
    return status


def clear_corrections(
    paths: Annotated[list[Path] | None, Argument(metavar="PATH...", help="Scans.")] = None,
    everything: Annotated[bool, Option("--all", help="Those of every scan.")] = False,
) -> int:
    if bool(paths) == everything:
        raise FaceviewerError("Give either scans or --all.")
    doomed, status = set(corrected_keys()), 0
    if paths:
        keys, status = _keys_of(paths)
        doomed &= set(keys.values())
    for key in doomed:
        delete_corrections(key)
    show(f"Deleted the corrections of {counted(len(doomed), 'scan')}.")
    return status


def _keys_of(paths: list[Path]) -> tuple[dict[Path, str], int]:
    keys, status = {}, 0
    for path in scans_in(paths):
        try:
            keys[path] = scan_key(read_source(path))
        except ScanReadError as error:
            say(str(error))
            status = SOME_FAILED
    return keys, status
