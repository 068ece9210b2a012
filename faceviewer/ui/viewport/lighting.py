"""The portrait lighting of a scan, as shader code.

VTK's own Phong shading allows for any lights and any camera. These lights move with the camera,
whose projection is parallel, so the same picture takes little over half the time in software.
"""

from __future__ import annotations

import numpy as np

from faceviewer.core.geometry import unit

DIRECTIONS = np.array([(-0.55, 0.6, 0.72), (0.7, -0.15, 0.7), (0.9, 0.35, -0.35)])  # key, fill, rim
COLOURS = np.array([(1.0, 0.97, 0.94), (1.0, 0.95, 0.93), (1.0, 0.96, 0.96)])
STRENGTHS = np.array([0.86, 0.32, 0.17])


def _mat3(columns: np.ndarray) -> str:
    return f"mat3({', '.join(f'{value:.6f}' for value in columns.ravel())})"


# A point cloud has no winding to say which side is out, so light the side that is seen.
PHONG = f"""
    const mat3 directions = {_mat3(unit(DIRECTIONS))};
    const mat3 lights = {_mat3(COLOURS * STRENGTHS[:, None])};
    vec3 seen = normalVCVSOutput * (normalVCVSOutput.z < 0.0 ? -1.0 : 1.0);
    vec3 lambert = max(seen * directions, 0.0);
    vec3 glint = sign(lambert) * max(2.0 * seen.z * lambert - vec3(0, 0, 1) * directions, 0.0);
    vec3 glint2 = glint * glint;
    vec3 glint8 = glint2 * glint2 * (glint2 * glint2);
    vec3 glint26 = glint8 * glint8 * glint8 * glint2;
    gl_FragData[0] = vec4(
        ambientColor + diffuseColor * (lights * lambert) + specularColor * (lights * glint26),
        opacity);
"""
