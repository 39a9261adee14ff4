"""Blends, shells and tapers against their true volumes, as meshes and as exact solids. Lengths are metres."""

import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from manifold3d import Manifold
from OCP.BRepAdaptor import BRepAdaptor_Surface
from OCP.TopAbs import TopAbs_FACE
from OCP.TopoDS import TopoDS

from free2cad_addon.cad import edits, features
from free2cad_addon.cad.bodies import solid_from, to_mesh
from free2cad_addon.cad.compounds import Copies, OwnMesh, Reflections
from free2cad_addon.cad.edges import is_rim
from free2cad_addon.cad.evaluation import work_out
from free2cad_addon.cad.geometry import Plane, area_vectors
from free2cad_addon.cad.kinds import Extrusion, Mirror, Revolution, Shell, Sweep
from free2cad_addon.cad.profile import Circle, Outline, Profile, Rectangle, RegularPolygon, Sag, Slot
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.surfaces import Faceted, Pipe
from free2cad_addon.formats.read.step_mesher import parts_of
from free2cad_addon.formats.write.brep import building, kernel
from free2cad_addon.formats.write.brep.agreement import near_line
from free2cad_addon.formats.write.brep.job import exact_solid, stitched_solid
from free2cad_addon.sketch.polyline import norms

UPRIGHT = Plane(u=(1, 0, 0), v=(0, 0, 1))
SPANDREL = 1 - math.pi / 4  # the area between a square corner and a fillet of radius 1
MIDDLE = (10 - 3 * math.pi) / (12 - 3 * math.pi)  # and how far its centroid is from either face


def part(*operations):
    result = work_out(Program())
    for each in operations:
        result = work_out(edits.inserted(result, [each(result) if callable(each) else each]))
    return result


def raised(loop, depth, z=0.0, **more):
    return Extrusion("add", Plane((0, 0, z)), Profile(loop), depth, **more)


def blend(size, *points, pick="edge", is_round=True):
    return lambda result: features.blend(
        result, is_round, features.edges_at(result, np.array(points, float), pick), size
    )


def hole(point, diameter, style="plain"):
    def make(result):
        plane, centre, _ = features.plane_at(result, np.array(point, float))
        return features.hole(plane, centre, 2 * diameter, style, "none", "medium", 1)

    return make


def rounded_box(a, b, c, r):
    a, b, c = a - 2 * r, b - 2 * r, c - 2 * r
    return a * b * c + 2 * r * (a * b + b * c + c * a) + math.pi * r**2 * (a + b + c + 4 * r / 3)


def faces_of(solid):
    kinds = (BRepAdaptor_Surface(TopoDS.Face(face)).GetType().name for face in parts_of(solid, TopAbs_FACE))
    return Counter(kind.removeprefix("GeomAbs_") for kind in kinds)


BOX, ROD = raised(Rectangle((0, 0), 4, 3), 1), raised(Circle((0, 0), 1), 3)
FEET = [(math.cos(turn) / 2, math.sin(turn) / 2, 1) for turn in np.radians([60, 180, 300])]
POST = raised(Circle((1, 0.8), 0.3), 0.5, 1)
BLENDS = {  # the operations, the true volume, and the faces
    "every edge rounded": (
        [BOX, blend(0.3, (0, 0, 0), pick="all")],
        rounded_box(4, 3, 1, 0.3),
        {"Plane": 6, "Cylinder": 12, "Sphere": 8},
    ),
    "every edge chamfered": (
        [BOX, blend(0.3, (0, 0, 0), pick="all", is_round=False)],
        12 - 16 * 0.3**2 + 16 / 3 * 0.3**3,
        {"Plane": 26},
    ),
    "mitres round a block": (
        [
            BOX,
            raised(Rectangle((0, 0), 1, 1), 1, 1),
            blend(0.2, (0.5, 0, 1), (-0.5, 0, 1), (0, 0.5, 1), (0, -0.5, 1)),
        ],
        13 + SPANDREL * 0.2**2 * 4 * (1 + 2 * MIDDLE * 0.2),
        {"Plane": 11, "Cylinder": 4},
    ),
    "mirrored posts with their fillets": (
        [BOX, POST, blend(0.2, (1.3, 0.8, 1)), Mirror(members=("boss",), axes=("x", "y"))],
        12 + 4 * math.pi * (0.3**2 * 0.5 + 2 * (0.3 + MIDDLE * 0.2) * SPANDREL * 0.2**2),
        {"Plane": 10, "Cylinder": 4, "Torus": 4},
    ),
    "a shell through fillets": (
        [BOX, blend(0.3, (0, 0, 0), pick="all"), Shell(thickness=0.1)],
        rounded_box(4, 3, 1, 0.3) - rounded_box(3.8, 2.8, 0.8, 0.2),
        {"Plane": 12, "Cylinder": 24, "Sphere": 16},
    ),
}
OTHERS = {
    "mitres round a triangle": (
        [BOX, raised(RegularPolygon((0, 0), 1, 3), 1, 1), blend(0.2, *FEET)],
        12 + 0.75 * 3**0.5 + SPANDREL * 0.2**2 * 3 * 3**0.5 * (1 + 2 * MIDDLE * 0.2),
        {"Plane": 10, "Cylinder": 3},
    ),
    "a cone": (
        [replace(ROD, taper=math.atan(0.2))],
        math.pi * (1 + 0.4 + 0.4**2),
        {"Plane": 2, "Cone": 1},
    ),
    "three quarters of a ball": (
        [Revolution("add", UPRIGHT, Profile(Outline(((0, -1), (0, 1)), (1, 0))), 1.5 * math.pi)],
        math.pi,
        {"Plane": 2, "Sphere": 1},
    ),
    "an elbow": (
        [Sweep("add", UPRIGHT, Profile(Circle((0, 0), 0.5)), ((0, 0), (0, 3), (3, 3)))],
        math.pi / 4 * (4 + math.pi / 2),
        {"Plane": 2, "Cylinder": 2, "Torus": 1},
    ),
}


def check_exact(result, volume, faces):
    solid = exact_solid(result.program, print)
    assert kernel.volume(solid) == pytest.approx(volume, rel=1e-6)
    assert faces_of(solid) == faces


@pytest.mark.parametrize("name", BLENDS | OTHERS)
def test_the_mesh_and_the_exact_solid_have_the_true_volume(name):
    operations, volume, faces = (BLENDS | OTHERS)[name]
    result = part(*operations)
    assert work_out(result.program, 192).solid.volume() == pytest.approx(volume, rel=5e-4)
    check_exact(result, volume, faces)


@pytest.mark.parametrize("name", BLENDS | OTHERS)
def test_a_stitched_solid_has_the_true_surfaces(name):
    operations, volume, faces = (BLENDS | OTHERS)[name]
    solid = stitched_solid(part(*operations).program)
    assert kernel.volume(solid) == pytest.approx(volume, rel=1e-3)
    assert faces_of(solid).keys() == faces.keys()
    assert faces["Plane"] <= faces_of(solid)["Plane"] < 2 * faces["Plane"]  # a sharp mitre leaves scraps


def test_a_fillet_with_no_simple_form_is_stitched_from_a_few_splines():
    faces = faces_of(stitched_solid(part(ROD, hole((1, 0, 1.5), 0.8), blend(0.15, (1, 0, 1.9))).program))
    assert 0 < faces["BSplineSurface"] < 30
    assert faces["Cylinder"] == 4


def give_up(*_):
    raise kernel.KernelError


@pytest.mark.parametrize("name", list(BLENDS)[:4])
def test_exact_tools_stand_in_for_opencascades_fillet(name, monkeypatch):
    monkeypatch.setattr(building, "filleted", give_up)
    operations, volume, faces = BLENDS[name]
    check_exact(part(*operations), volume, faces)


def test_a_lost_fillet_is_noticed_though_the_volume_hardly_changes(monkeypatch):
    monkeypatch.setattr(building, "filleted", lambda solid, *_: solid)
    monkeypatch.setattr(building, "pieces_of", give_up)
    result, at = part(BOX, blend(0.02, (2, 1.5, 0.5))), []
    assert result.solid.volume() == pytest.approx(12, rel=1e-5)
    with pytest.raises(kernel.KernelError):
        exact_solid(result.program, at.append)
    assert at[-1] == 1


@pytest.mark.parametrize("is_round", [True, False])
def test_where_two_cylinders_cross(is_round):
    result = part(ROD, hole((1, 0, 1.5), 0.8), blend(0.15, (1, 0, 1.9), is_round=is_round))
    assert len(work_out(result.program, 96).solid.decompose()) == 1
    assert faces_of(exact_solid(result.program, print))["BSplineSurface"]


def test_a_fillet_follows_its_circle_up_to_a_slanting_wall():
    wall = raised(Rectangle((1.2, 0), 1, 4), 4)
    result = part(ROD, wall, blend(0.2, (-1, 0, 3)))
    body = result.edges.body
    band = [face.operation == "fillet" and "rim" not in face.name for face in body.faces]
    x, y, z = body.mesh.corners[np.array(band)[body.labels]].reshape(-1, 3).T
    assert x.max() == pytest.approx(0.7)
    assert np.hypot(np.hypot(x, y) - 0.8, z - 2.8) == pytest.approx(0.2, abs=0.004)


def test_convex_fillets_run_round_a_concave_one_and_leave_no_sharp_edge():
    corner = Outline.through(np.array([(0, 0), (4, 0), (4, 1.2), (1.2, 1.2), (1.2, 3), (0, 3)]))
    result = part(raised(corner, 1.5), blend(0.3, (0, 0, 0), pick="all"))
    assert not result.edges.runs
    assert faces_of(exact_solid(result.program, print)) == {
        "Plane": 8,
        "Cylinder": 18,
        "Sphere": 10,
        "Torus": 2,
    }


def test_a_small_fillet_makes_no_edge_with_the_facets_of_its_own_face():
    result = part(ROD, hole((1, 0, 1.5), 0.6), blend(0.02, (1, 0, 1.8)))
    assert not [run for run in result.edges.runs if "fillet" in {face.operation for face in run.faces}]


def fillet_on(result, segments):
    return work_out(result.program, segments).outcomes[-1].tools[0].shape


def test_a_fillet_follows_the_sharp_bend_of_a_slanting_hole():
    slant = Plane((0, 0, 1), (0.4, 0, -(0.84**0.5)), (0, 1, 0))
    bore = Extrusion("subtract", slant, Profile(Circle((0, 0), 0.2)), 9, both_sides=True)
    result = part(BOX, bore, blend(0.04, (0, 0.2, 1)))
    coarse, fine = (fillet_on(result, sag).bands[0].sections.contacts for sag in (Sag(1e-3), 1024))
    assert all(near_line(own, line, 2e-3).all() for own, line in zip(fine, coarse, strict=True))


def test_a_fillet_on_a_fillet_does_not_feel_its_facets():
    notch = Extrusion("subtract", Plane((0, 0, 3)), Profile(Rectangle((1, 0), 1.4, 1.4)), 1.05)
    first = part(ROD, hole((1, 0, 1.5), 0.8), blend(0.15, (1, 0, 1.9)), notch).program
    bands = fillet_on(part(*first.operations, blend(0.02, (0.9, 0, 1.95))), 48).bands
    kinds = {type(surface) for band in bands for surface in band.surfaces}
    assert Pipe in kinds and Faceted not in kinds


def test_a_fillet_runs_evenly_from_a_rounded_edge_onto_a_slanting_one():
    """The ball leaves the first fillet before the edge does."""
    wedge = raised(Outline.through(np.array([(0, 0), (4, 0), (4, 1), (1, 3), (0, 3)])), 1.5)
    result = part(wedge, blend(0.4, (4, 0.5, 1.5)), blend(0.2, (2.5, 2, 1.5)))
    (tube,) = result.outcomes[-1].tools[0].shape.plan.tubes
    assert len(tube.bands) == 3
    assert len(result.solid.decompose()) == 1 and not result.solid.genus()
    for before, after in pairwise(tube.bands):
        assert before.sections.contacts[:, -1] == pytest.approx(after.sections.contacts[:, 0], abs=1e-3)


@pytest.mark.parametrize("turn", range(6))
def test_whether_a_fillet_fits_does_not_depend_on_the_facets(turn):
    x, y = 0.63 * math.cos(turn), 0.63 * math.sin(turn)
    bores = [Extrusion("subtract", Plane((0, 0, 1)), Profile(Circle(at, 0.3)), 1) for at in ((0, 0), (x, y))]
    program = part(BOX, *bores, blend(0.1, (-x / 2, -y / 2, 1), (1.5 * x, 1.5 * y, 1))).program
    assert len({work_out(program, count).outcomes[-1].failed for count in (32, 48, 64, 96, 128)}) == 1


def test_a_chamfer_on_an_edge_that_smooths_out_ends_alike_on_any_facets():
    mitred = blend(0.4, (2, 0, 1), (0, 1.5, 1))
    result = part(BOX, mitred, blend(0.05, (1.88, 1.38, 0.88), is_round=False))
    tops = [fillet_on(result, count).bands[0].sections.points[:, 2].max() for count in (48, 64, 128)]
    assert np.ptp(tops) < 1e-3


def rim_area(result):
    body = result.edges.body
    return norms(area_vectors(body.mesh.corners))[np.array([*map(is_rim, body.faces)])[body.labels]].sum()


@pytest.mark.parametrize("turn", [math.pi, 1.5 * math.pi])
def test_a_fillet_runs_over_the_tip_of_a_dome(turn):
    section = Outline(((0, 0), (1, 0), (1, 0.5), (0, 1.5)), (0, 0, 0.35, 0))
    dome = part(Revolution("add", UPRIGHT, Profile(section), turn), blend(0.1, (1, 0, 0.25)))
    result = work_out(dome.program, 128)
    assert not result.outcomes[-1].failed and len(result.solid.decompose()) == 1
    assert rim_area(result) < 1e-3


def test_a_fillet_mitres_with_an_earlier_one_at_an_inside_corner():
    ell = raised(Outline.through(np.array([(0, 0), (4, 0), (4, 1), (1, 1), (1, 3), (0, 3)])), 1)
    result = part(ell, blend(0.3, (3, 1, 1)), blend(0.3, (1, 2, 1)))
    volume = 6 - 5 * SPANDREL * 0.3**2 - (5 / 3 - math.pi / 2) * 0.3**3
    assert work_out(result.program, 192).solid.volume() == pytest.approx(volume, abs=2e-4)
    assert kernel.volume(exact_solid(result.program, print)) == pytest.approx(volume, rel=1e-6)


def test_a_chamfer_on_round_faces_has_unbroken_edges_and_a_smooth_surface():
    chamfered = part(ROD, hole((1, 0, 1.5), 0.8), blend(0.15, (1, 0, 1.9), is_round=False))
    runs = [run for run in chamfered.edges.runs if "chamfer" in {face.operation for face in run.faces}]
    assert [len(set(run.ends)) for run in runs] == [1, 1]
    (band,) = fillet_on(chamfered, 48).bands
    fine = fillet_on(chamfered, 512).bands[0].sections.contacts.mean(axis=0)
    gaps, normals = band.swept.gap(fine + np.array([0.01, 0, 0]))
    assert gaps == pytest.approx(0.01 * normals[:, 0], abs=2e-3) and gaps.min() > 0


def test_a_chamfer_leaves_no_skin_where_it_runs_onto_a_slanting_fillet():
    wedge = raised(RegularPolygon((0, 0), 3, 3), 2)
    first = part(wedge, blend(0.3, (-1.5, 0, 2)))
    result = part(*first.program.operations, blend(0.2, (0.75, 1.3, 2), is_round=False))
    flat = next(band for band in fillet_on(result, 48).bands if band.is_straight)
    body = result.edges.body
    points = body.mesh.corners[body.labels == body.faces.index(flat.face)].reshape(-1, 3)
    assert abs(flat.surface.gap(points)[0]).max() < 1e-5 and rim_area(result) < 1e-4


def test_an_edge_runs_on_round_a_small_fillet_on_any_facets():
    half = raised(Outline(((0, -1), (0, 1)), (0, 1)), 1)
    program = part(half, blend(0.03, (0, 1, 0.5))).program
    for count in (48, 128):
        edges = work_out(program, count).edges
        assert len(edges.chains([edges.nearest(np.array([0, 0, 1.0]))])[0]) == 3


def test_fillets_that_overlap_a_little_fit_on_no_facets():
    pocket = Extrusion("subtract", Plane((0, 0, 1)), Profile(Circle((0, 0), 1)), 0.36)
    program = part(BOX, pocket, blend(0.2, (1, 0, 1), (1, 0, 0.64))).program
    assert all(work_out(program, count).outcomes[-1].failed for count in (48, 96))


def test_a_dented_face_and_its_mirror_image_leave_no_void():
    mesh = to_mesh(Manifold.cube((1, 1, 1)).refine(2))
    mesh.vertices[(mesh.vertices == (0.5, 0.5, 1)).all(axis=1), 2] -= 2e-6
    copy = Copies("mirror", OwnMesh(mesh), Reflections((0, 0, 1), (("z", (0, 0, 1)),))).body(48)
    assert copy.box[0, 2] == pytest.approx(1 - 2e-6, abs=1e-12)
    assert (solid_from(mesh) + copy.solid).surface_area() == pytest.approx(10)


def test_a_hole_to_the_far_side_of_a_rod_leaves_no_skin_on_any_facets():
    plane, bore = Plane.facing(np.array([1.0, 0, 0]), 1), Profile(Circle((0, 1), 0.05))
    program = part(ROD, Extrusion("subtract", plane, bore, extent="to_next")).program
    assert all(work_out(program, count).outcomes[1].sizes["depth"] > 2.005 for count in (48, 96, 192))


def test_a_small_hole_to_the_far_side_of_a_rod_comes_through():
    plane, bore = Plane.facing(np.array([1.0, 0, 0]), 1), Profile(Circle((0.06, 1), 0.01))
    aside = part(ROD, Extrusion("subtract", plane, bore, extent="to_next"))
    assert faces_of(exact_solid(aside.program, print)) == {"Plane": 2, "Cylinder": 2}


def test_a_hole_in_a_saddle_leaves_no_skin():
    waist = Outline(((0, 0), (2, 0), (1, 3), (0, 3)), (0, -0.25, 0, 0))
    result = part(Revolution("add", UPRIGHT, Profile(waist)), hole((1.06, 0, 1.6), 0.4))
    assert result.program.operations[1].on is not None
    assert result.solid.genus() == 1


def test_a_tapered_shell_open_beside_an_arc():
    result = part(raised(Slot((0, 0), 10, 6), 4, taper=0.14), Shell(thickness=0.3, at=((0, -2.72, 2),)))
    assert set(faces_of(exact_solid(result.program, print))) == {"Cone", "Plane"}


@pytest.mark.parametrize("bulges", [(0, 0.3), (0, -0.3), (0.3, 0), (0.2, -0.3), (-0.2, -0.2)])
def test_a_corner_beside_an_arc_is_rounded(bulges):
    rod = Sweep("add", UPRIGHT, Profile(Circle((0, 0), 0.2)), ((0, 0), (0, 3), (3, 3)), bulges, 0.5)
    result = part(rod)
    assert not result.problem_of(0)
    assert len(result.edges.runs) == 2  # its two ends, and no crease between
    arcs = 1 + np.count_nonzero(bulges)
    assert faces_of(exact_solid(result.program, print)) == +Counter(Plane=2, Cylinder=3 - arcs, Torus=arcs)


def test_a_bend_that_does_not_fit_names_the_largest_that_does():
    rod = Sweep("add", UPRIGHT, Profile(Circle((0, 0), 0.2)), ((0, 0), (0, 3), (2, 3)), bend=2.5)
    assert "The largest that does is 2000 mm" in part(rod).problem_of(0)
    assert not part(replace(rod, bend=2)).problem_of(0)


def test_a_fillet_that_does_not_fit_names_the_largest_that_does():
    assert "The largest that does is 500 mm" in part(BOX, blend(0.7, (0, 0, 0), pick="all")).problem_of(1)
