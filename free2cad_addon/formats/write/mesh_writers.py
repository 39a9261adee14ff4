"""STL, OBJ and 3MF out: closed meshes in millimetres, Z up, as slicers expect.

Each is a few lines of arrays. A mesh library takes longer to import than a whole parse may take.
"""

from __future__ import annotations

import io
import zipfile
from html import escape

import numpy as np

from ...cad.bodies import to_mesh
from ...cad.evaluation import Result
from ...cad.geometry import Mesh, area_vectors
from ...sketch.polyline import unit
from ..files import MILLIMETRES
from ..table import one_line

HAIR = 4e-6  # of the largest coordinate: some tens of steps in the 32-bit floats of an STL
STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_OPC = "http://schemas.openxmlformats.org/package/2006"
_3MF = "http://schemas.microsoft.com/3dmanufacturing"
_3MF_PACKAGING = {
    "[Content_Types].xml": f"""<Types xmlns="{_OPC}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_OPC}/relationships">
<Relationship Id="rel0" Target="/3D/3dmodel.model" Type="{_3MF}/2013/01/3dmodel"/>
</Relationships>""",
}


def stl(result: Result) -> bytes:
    mesh = _print_mesh(result)
    corners = mesh.corners
    facets = np.zeros(len(corners), STL_FACET)
    facets["corners"] = corners
    facets["normal"] = unit(area_vectors(corners))
    return b"Free2CAD, millimetres".ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()


def obj(result: Result) -> bytes:
    mesh = _print_mesh(result)
    vertices, faces = _rows("v %.9g %.9g %.9g", mesh.vertices), _rows("f %d %d %d", mesh.triangles + 1)
    return f"# Free2CAD, millimetres, Z up\n{vertices}{faces}".encode()


def three_mf(result: Result, name: str) -> bytes:
    mesh = _print_mesh(result)
    title = escape(one_line(name))
    model = f"""<model unit="millimeter" xmlns="{_3MF}/core/2015/02">
<metadata name="Title">{title}</metadata>
<resources><object id="1" type="model" name="{title}"><mesh>
<vertices>
{_rows('<vertex x="%.9g" y="%.9g" z="%.9g"/>', mesh.vertices)}</vertices>
<triangles>
{_rows('<triangle v1="%d" v2="%d" v3="%d"/>', mesh.triangles)}</triangles>
</mesh></object></resources>
<build><item objectid="1"/></build>
</model>"""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, text in (_3MF_PACKAGING | {"3D/3dmodel.model": model}).items():
            xml = f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
            archive.writestr(zipfile.ZipInfo(member), xml, zipfile.ZIP_DEFLATED)  # undated, so repeatable
    return packed.getvalue()


def _print_mesh(result: Result) -> Mesh:
    """Readers weld vertices by place. So where the solid touches itself, each sheet draws back a hair."""
    mesh = to_mesh(result.solid)
    vertices, starts, ends = (
        mesh.vertices * MILLIMETRES,
        mesh.triangles.ravel(),
        mesh.triangles[:, (1, 2, 0)].ravel(),
    )
    hair = HAIR * abs(vertices).max()
    for _ in range(8):
        crowded = np.zeros(len(vertices), bool)
        for shift in (0.2, 0.45, 0.7, 0.95):  # two close points share a cell in at least one of these grids
            cells = np.floor(vertices / hair + shift).astype(np.int64) @ (1, 2**21, 2**42)
            _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
            crowded |= counts[cell] > 1
        if not crowded.any():
            break
        pulls, own = np.zeros_like(vertices), crowded[starts]
        np.add.at(pulls, starts[own], unit(vertices[ends[own]] - vertices[starts[own]]))
        vertices = vertices + 2 * hair * unit(pulls)
    return Mesh(vertices, mesh.triangles)


def _rows(template: str, array: np.ndarray) -> str:
    return f"{template}\n" * len(array) % tuple(array.ravel().tolist())
