"""Stage parts and drawings in Blender, and measure what comes out."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
from manifold3d import Manifold, Mesh64

from free2cad_addon.blender import meshes, parts
from free2cad_addon.blender.pen import strokes, views
from free2cad_addon.blender.stack import records, store, tools
from free2cad_addon.cad.bodies import bounds, to_mesh
from free2cad_addon.cad.contours import contours
from free2cad_addon.cad.geometry import Plane, transformed_mesh
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.profile import Circle, Profile
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import build
from free2cad_addon.sketch.camera import Camera

ROOT = Path(__file__).parents[2]
MM3 = 1e-9


def on(normal, offset, mode, loop, depth, extent="blind"):
    return Extrusion(mode, Plane.facing(np.array(normal, float), offset), Profile(loop), depth, extent)


def part_of(program, matrix=None):
    part = store.create(bpy.context.collection, program, np.eye(4) if matrix is None else np.array(matrix))
    parts.activate(bpy.context, part)
    return part


def use_solver(part, solver):
    for slot in tools.slots(part):
        part.modifiers[slot].solver = solver
    tools.weld_after_exact(part)


def now(entry):
    """Its operation, with its numbers as they are."""
    return records.state_of(entry).operation


def active():
    return bpy.context.view_layer.objects.active


def solid_of(obj):
    """What Blender evaluates, in the world. Raises unless it is closed."""
    mesh = meshes.evaluated(obj, bpy.context.evaluated_depsgraph_get())
    if not len(mesh.triangles):
        return Manifold()
    mesh = transformed_mesh(mesh, np.array(obj.matrix_world))
    return Manifold(Mesh64(np.ascontiguousarray(mesh.vertices), mesh.triangles.astype(np.uint64, order="C")))


def volume(obj):
    return solid_of(obj).volume()


def box(obj):
    return bounds(solid_of(obj))


def difference(obj, program, matrix=None):
    """The share of their volume in which a part and a program disagree."""
    got, wanted = solid_of(obj), build(program)
    wanted = wanted if matrix is None else wanted.transform(np.array(matrix)[:3])
    return ((got - wanted).volume() + (wanted - got).volume()) / wanted.volume()


def view_of(azimuth=-1.0, elevation=0.55, target=(0, 0, 0.01), scale=9000.0, distance=np.inf):
    camera = Camera.orbit(azimuth, elevation, np.array(target, float), scale, np.array([400, 300]), distance)
    return views.View(camera.matrix, (800, 600))


def curves_of(program, view, matrix=None):
    """The solid's edges, hidden ones too, in the world."""
    mesh = transformed_mesh(to_mesh(build(program)), np.eye(4) if matrix is None else np.array(matrix))
    return [curve.points for curve in contours(mesh, view.camera)]


def on_paper(curves, view, through=(0, 0, 0)):
    """Where the pen would put them: on the plane that faces the viewer."""
    return [views.lift(view.camera, view.camera.project(each), np.array(through, float)) for each in curves]


def draw(curves, view, pencil=None, remember=True):
    pencil = pencil or strokes.new_pencil(bpy.context, "Sketch", (0, 0, 0))
    lines = on_paper(curves, view, pencil.location)
    strokes.add_strokes(pencil, lines, np.full(sum(map(len, lines)), 1e-4), view if remember else None)
    if active() != pencil:
        parts.activate(bpy.context, pencil)
    return pencil


def drawn(program, view=None, **options):
    view = view or view_of()
    return draw(curves_of(program, view), view, **options)


def ring(centre, normal, radius):
    angles = np.linspace(0, 2 * np.pi, 49)
    u, v, _ = Plane.facing(np.array(normal, float), 0).axes
    return np.array(centre) + radius * (np.outer(np.cos(angles), u) + np.outer(np.sin(angles), v))


def hole(centre, normal, radius, depth, view, matrix=None):
    """The curves of a round hole."""
    normal = np.array(normal, float)
    plane = Plane.facing(normal, float(normal @ centre))
    circle = Circle(tuple(plane.to_local(np.array(centre, float))[:2]), radius)
    plug = Extrusion("add", Plane.facing(normal, float(normal @ centre) - depth), Profile(circle), depth)
    return curves_of(Program((plug,)), view, matrix)


def strokes_of(pencil):
    return strokes.Pencil(pencil, bpy.context.scene).read()


def parse(**options):
    assert bpy.ops.free2cad.parse_sketch(**options) == {"FINISHED"}
    return active()


def state():
    """What a user would notice if it changed."""
    bpy.context.view_layer.update()
    found = {}
    for obj in bpy.context.scene.objects:
        found[obj.name] = [obj.mode, np.round(obj.matrix_world, 6).tolist(), [m.type for m in obj.modifiers]]
        if obj.type == "GREASEPENCIL":
            found[obj.name] += [(s.points.round(7).tolist(), s.part, s.group) for s in strokes_of(obj)]
        elif obj.type == "MESH" and not obj.hide_viewport:
            found[obj.name] += [f"{volume(obj):.4g}", records.operations(obj), records.variables(obj)]
            found[obj.name] += [entry.doubtful for entry in obj.free2cad.operations]
    return found


def in_new_process(code):
    """The last line that the code prints. The process must also exit by itself."""
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return next(line for line in reversed(done.stdout.splitlines()) if line.startswith("RESULT ")).split()[1:]
