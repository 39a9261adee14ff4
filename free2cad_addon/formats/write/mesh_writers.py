"""STL, OBJ and 3MF out: closed meshes in millimetres, Z up, as slicers expect.

Each is a few lines of arrays. A mesh library takes longer to import than a whole parse may take.
"""

from __future__ import annotations

import io
import zipfile

import numpy as np

from ...cad.program import Mesh, Program, area_vectors
from ...cad.solid import to_mesh
from ...sketch.polyline import unit
from ..files import MILLIMETRES
from ..finished import finished_solid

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


def stl(program: Program) -> bytes:
    mesh = _print_mesh(program)
    corners = mesh.corners
    facets = np.zeros(len(corners), STL_FACET)
    facets["corners"] = corners
    facets["normal"] = unit(area_vectors(corners))
    return b"Free2CAD, millimetres".ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()


def obj(program: Program) -> bytes:
    mesh = _print_mesh(program)
    vertices, faces = _rows("v %.9g %.9g %.9g", mesh.vertices), _rows("f %d %d %d", mesh.triangles + 1)
    return f"# Free2CAD, millimetres, Z up\n{vertices}{faces}".encode()


def three_mf(program: Program) -> bytes:
    mesh = _print_mesh(program)
    model = f"""<model unit="millimeter" xmlns="{_3MF}/core/2015/02">
<resources><object id="1" type="model"><mesh>
<vertices>
{_rows('<vertex x="%.9g" y="%.9g" z="%.9g"/>', mesh.vertices)}</vertices>
<triangles>
{_rows('<triangle v1="%d" v2="%d" v3="%d"/>', mesh.triangles)}</triangles>
</mesh></object></resources>
<build><item objectid="1"/></build>
</model>"""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in (_3MF_PACKAGING | {"3D/3dmodel.model": model}).items():
            xml = f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
            archive.writestr(zipfile.ZipInfo(name), xml, zipfile.ZIP_DEFLATED)  # undated, so repeatable
    return packed.getvalue()


def _print_mesh(program: Program) -> Mesh:
    mesh = to_mesh(finished_solid(program))
    return Mesh(mesh.vertices * MILLIMETRES, mesh.triangles)


def _rows(template: str, array: np.ndarray) -> str:
    return f"{template}\n" * len(array) % tuple(array.ravel().tolist())
