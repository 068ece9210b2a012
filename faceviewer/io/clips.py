"""Open a clip: a folder of numbered depth pictures, or a camera's recording."""

from __future__ import annotations

import json
import os
from pathlib import Path

import numpy as np
from PIL import Image

from faceviewer.core.frames import Clip, Frame
from faceviewer.io.grids import depth_in_mm


class FolderClip(Clip):
    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.fps = json.loads((path / "intrinsics.json").read_text())["fps"]
        self._files = sorted(path.glob("*[0-9].png"))

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, number: int) -> Frame:
        file = self._files[number]
        depth_mm, intrinsics = depth_in_mm(np.asarray(Image.open(file)), file)
        return Frame(depth_mm.astype(np.float32), intrinsics, number, number / self.fps)


def is_clip(path: Path) -> bool:
    stated = path / "intrinsics.json"
    return stated.is_file() and "fps" in json.loads(stated.read_text())


def open_clip(path: str | os.PathLike[str]) -> Clip:
    return FolderClip(Path(path))
