"""Settings as a TOML file."""

from __future__ import annotations

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import tomli_w

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import names_code
from faceviewer.core.settings import PRESETS, REPAIRS, Settings
from faceviewer.io.atomic import write_text
from faceviewer.storage.toml_file import check_name, check_version, reading_toml

FORMAT_VERSION = 1
MAX_MB = 1


def load_settings(path: Path | str, base: Settings = PRESETS["default"]) -> Settings:
    """Read a TOML file of settings, which never runs code. Raises `FaceviewerError` on a fault.

    Parameters
    ----------
    path : path
    base : Settings
        For what the file leaves out, unless it names a `preset`.

    Returns
    -------
    Settings

    Examples
    --------
    >>> _ = Path("coarse.toml").write_text("pixel_mm = 1.5")
    >>> fv.load_settings("coarse.toml").pixel_mm
    1.5
    """
    path = Path(path)
    with reading_toml(path, "settings", MAX_MB, 'pixel_mm = 1.5 or crop = "box"') as table:
        settings = settings_of(table, base)
    if settings.model != base.model and settings.model:
        model = path.absolute().parent / Path(settings.model).expanduser()
        return replace(settings, model=str(model))
    return settings


def save_settings(path: Path | str, settings: Settings) -> None:
    """Write every setting as TOML, each under a line about it. One that names code is left out.

    Parameters
    ----------
    path : path
    settings : Settings

    Examples
    --------
    >>> fv.save_settings("mine.toml", fv.Settings(pixel_mm=1.5))
    """
    if settings.model:
        settings = replace(settings, model=str(Path(settings.model).absolute()))
    write_text(path, settings_text(settings))


def settings_text(settings: Settings) -> str:
    """Return `settings` in the form that `load_settings` reads."""
    paragraphs = [f"# faceviewer settings\nversion = {FORMAT_VERSION}\n"]
    for setting in fields(Settings):
        value, rules, allowed = getattr(settings, setting.name), setting.metadata, ""
        if "range" in rules:
            allowed = " From {:g} to {:g}.".format(*rules["range"])
        elif "choices" in rules:
            allowed = f" One of: {', '.join(rules['choices'])}."
        line = tomli_w.dumps({setting.name: value})
        if "choices" in rules and names_code(value):
            line = f"# A settings file never runs code, so this line is left out: {line}"
        paragraphs.append(f"# {rules['about']}{allowed}\n{line}")
    return "\n".join(paragraphs)


def settings_of(table: dict[str, Any], base: Settings) -> Settings:
    """Check a file's table of settings, and lay it over `base`."""
    values = {name.strip().lower().replace("-", "_"): value for name, value in table.items()}
    if len(values) < len(table):
        raise FaceviewerError("A setting is given twice, in different spellings. Keep one.")
    check_version(values.pop("version", FORMAT_VERSION), FORMAT_VERSION)
    if "preset" in values:
        preset = str(values.pop("preset")).strip().lower()
        if preset not in PRESETS:
            raise FaceviewerError(f"preset is {preset!r}, but must be {' or '.join(PRESETS)}.")
        base = PRESETS[preset]

    rules = {setting.name: setting.metadata for setting in fields(Settings)}
    for name, value in values.items():
        if isinstance(value, dict):
            raise FaceviewerError(f"Settings have no sections. Remove the line [{name}].")
        check_name(name, rules, "setting")
        if "range" in rules[name] and isinstance(value, str):
            raise FaceviewerError(f"{name} is {value!r}. Write a number, without quotes or units.")
        if name in REPAIRS and isinstance(value, bool):
            values[name] = "on" if value else "off"
        if "choices" in rules[name] and isinstance(value, str):
            if names_code(value.strip()):
                raise FaceviewerError(
                    f"{name} is {value!r}, but a settings file never runs code. Install it as a "
                    "plug-in, or name it in Python or, for a matcher, with --matcher."
                )
            values[name] = value.strip().lower()
    if "iso_depth_mm" in values:
        values.setdefault("iso_depth_mode", "fixed")
    return replace(base, **values)
