"""Random programs, after the paper's recipe (7.1) or in the manner of machined parts."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np
from manifold3d import CrossSection, Manifold

from free2cad_addon.cad.bodies import bounds
from free2cad_addon.cad.contours import Wireframe, contours
from free2cad_addon.cad.geometry import Plane, area_vectors, vector
from free2cad_addon.cad.kinds import Extrusion
from free2cad_addon.cad.parameters import Mode
from free2cad_addon.cad.profile import Circle, Profile, Rectangle, flatten
from free2cad_addon.cad.program import Program
from free2cad_addon.cad.solid import apply, tool, triangles_of
from free2cad_addon.sketch.camera import Camera
from free2cad_addon.sketch.polyline import length, norms, unit

from .profiles import machined_loop, simple_loop

Style = Literal["paper", "machined"]
THINNEST = 0.035  # wall or step, in a part about one unit across
TRIES = 40


def random_view(rng: np.random.Generator) -> np.ndarray:
    """The direction toward the viewer in a three-quarter view."""
    azimuth = np.radians(45 + 90 * rng.integers(4) + rng.uniform(-27, 27))
    elevation = np.radians(rng.uniform(18, 50))
    return np.append(np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)]), np.sin(elevation))


def any_view(rng: np.random.Generator, near: np.ndarray) -> np.ndarray:
    """From the same side as `near`, but also from nearly level or nearly in front."""
    azimuth, elevation = np.radians([rng.uniform(7, 83), rng.triangular(6, 22, 62)])
    level = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)])
    return np.append(level * np.sign(near[:2]), np.sin(elevation))


def random_program(
    rng: np.random.Generator, count: int, back: np.ndarray | None = None, style: Style = "paper"
) -> Program:
    """`count` extrusions that make one solid on the ground, with features that show from `back`."""
    back = random_view(rng) if back is None else back
    camera = Camera.orbit(np.arctan2(back[1], back[0]), np.arcsin(back[2]), np.zeros(3), 1, np.zeros(2))
    while True:
        operations = [_first_operation(rng, style)]
        solid = apply(Manifold(), operations[0], 0)
        for _ in range(TRIES * (count - 1)):
            feature = _feature(rng, solid, operations, back, style)
            if feature is None:
                continue
            grown = apply(solid, feature, len(operations))
            if _is_legible(grown, len(operations) + 1, camera, style):
                solid = grown
                operations.append(feature)
            if len(operations) == count:
                break
        if len(operations) == count:
            return Program(tuple(operations))


def _first_operation(rng: np.random.Generator, style: Style) -> Extrusion:
    if style == "paper":
        loop = simple_loop(rng, np.zeros(2), rng.uniform(0.5, 1.0, 2))
        return Extrusion("add", Plane(), Profile(loop), rng.uniform(0.2, 0.75))
    size = rng.permutation([1.0, rng.uniform(0.25, 1.0)])
    depth = float(np.exp(rng.uniform(np.log(0.04), np.log(1.3))))
    if rng.random() < 0.1:  # a rod or a bar
        size, depth = rng.uniform(0.6, 1.0, 2) * rng.uniform(0.13, 0.4), 1.0
    plane = Plane.facing(np.eye(3)[rng.integers(3)], 0.0)
    first = Extrusion("add", plane, Profile(machined_loop(rng, np.zeros(2), size)), depth)
    return replace(first, plane=replace(plane, origin=(0.0, 0.0, -float(bounds(tool(first))[0, 2]))))


def _pick_face(
    rng: np.random.Generator, solid: Manifold, back: np.ndarray, hidden_too: bool
) -> tuple[Plane, CrossSection] | None:
    mesh, _ = triangles_of(solid)
    corners = mesh.corners
    crossed = area_vectors(corners)
    normals = unit(crossed)
    chance = norms(crossed) ** 0.8 * ((normals @ back > 0.25) + 0.25 * hidden_too * (normals @ back < -0.25))
    leaning = Wireframe(mesh)
    round_edges = (leaning.cosines < 0.99999) & ~leaning.crease
    facets = normals[np.concatenate([leaning.left[round_edges], leaning.right[round_edges]])]
    # A round face's facet is no face: it moves with the number of segments.
    chance *= (abs(normals).max(axis=1) > 0.99999) | ~(normals @ facets.T > 0.99999).any(axis=1)
    if not chance.any():
        return None
    picked = rng.choice(len(chance), p=chance / chance.sum())
    plane = Plane.facing(normals[picked], float(normals[picked] @ corners[picked, 0]))
    local = plane.to_local(corners)
    on_it = (normals @ plane.normal > 0.9999) & (abs(local[:, 0, 2]) < 1e-6)
    return plane, CrossSection(list(np.ascontiguousarray(local[on_it, :, :2])))


def _feature(
    rng: np.random.Generator, solid: Manifold, earlier: list[Extrusion], back: np.ndarray, style: Style
) -> Extrusion | None:
    if style == "machined" and len(earlier) > 1 and rng.random() < 0.1:
        return _mirrored(rng, earlier[rng.integers(1, len(earlier))], solid)
    picked = _pick_face(rng, solid, back, style == "machined")
    if picked is None:
        return None
    plane, face = picked
    low, high = np.reshape(face.bounds(), (2, 2))
    if (high - low).min() < (0.13 if style == "paper" else 0.085):
        return None
    mode: Mode = "add" if rng.random() < 0.48 else "subtract"
    for _ in range(4):
        profile = _profile_on(rng, face, mode, style, earlier[-1])
        if profile is not None:
            break
    else:
        return None
    if mode == "add":
        rise = rng.uniform(0.08, 0.42) if style == "paper" else float(np.exp(rng.uniform(-3.3, -0.3)))
        boss = Extrusion(mode, plane, profile, rise)
        body = tool(boss)
        standing = bounds(body)[0, 2] > -1e-9
        return boss if standing and (style != "paper" or (body ^ solid).volume() < 1e-9) else None
    under = solid ^ tool(Extrusion(mode, plane, profile, 5.0))
    if under.is_empty():
        return None
    thickness = float(-plane.to_local(triangles_of(under)[0].vertices)[:, 2].min())
    if rng.random() < (0.35 if style == "paper" else 0.6) or thickness < 0.12:
        return Extrusion(mode, plane, profile, thickness, "through_all")
    return Extrusion(mode, plane, profile, rng.uniform(0.07, max(0.08, min(0.45, 0.8 * thickness))))


def _mirrored(rng: np.random.Generator, feature: Extrusion, solid: Manifold) -> Extrusion:
    """A copy across the middle of the part, along one axis of its plane."""
    axis = feature.plane.axes[rng.integers(2)]
    shift = 2 * (bounds(solid) - bounds(tool(feature))).mean(axis=0) @ axis * axis
    return replace(feature, plane=replace(feature.plane, origin=vector(feature.plane.origin + shift)))


def _profile_on(
    rng: np.random.Generator, face: CrossSection, mode: Mode, style: Style, previous: Extrusion
) -> Profile | None:
    """A profile inside the face, across its border, flush with it or overhanging it."""
    low, high = np.reshape(face.bounds(), (2, 2))
    extent, middle = high - low, (low + high) / 2
    random_loop = simple_loop if style == "paper" or rng.random() < 0.3 else machined_loop
    size = np.maximum(extent * rng.uniform(0.2, 0.7, 2), 0.1) * (1 if style == "paper" else 0.85)
    centre = middle + (extent - size) * rng.uniform(-0.45, 0.45, 2) * (rng.random(2) < 0.8)
    where = rng.random()
    if where < (0.55 if style == "paper" else 0.62):
        if style == "machined" and rng.random() < 0.5:
            size, centre = np.full(2, extent.min() * rng.uniform(0.15, 0.93)), middle
        loop = random_loop(rng, centre, size)
        if centre is middle and rng.random() < 0.6:  # a wall, or a step, of one width all round
            width, height = (extent - extent.min() + size).tolist()
            spot, is_round = (float(middle[0]), float(middle[1])), face.area() < 0.9 * extent.prod()
            loop = Circle(spot, float(size[0]) / 2) if is_round else Rectangle(spot, width, height)
        elif style == "machined" and isinstance(previous.profile.outer, Circle) and rng.random() < 0.5:
            loop = Circle((float(centre[0]), float(centre[1])), previous.profile.outer.radius)
        clear = CrossSection([flatten(loop)]).offset(THINNEST if style == "paper" else THINNEST / 2) - face
        return Profile(loop) if clear.area() < 1e-9 else None
    if mode == "add" and where > 0.85:
        loop = random_loop(rng, middle, extent + rng.uniform(0.12, 0.45, 2))
        return Profile(loop) if (face.offset(THINNEST) - CrossSection([flatten(loop)])).is_empty() else None
    flush = mode == "add" and rng.random() < 0.75
    for axis in rng.permutation(2)[: rng.choice([1, 1, 2])]:
        inset = size[axis] / 2 if flush else size[axis] * rng.uniform(-0.1, 0.25)
        centre[axis] = middle[axis] + rng.choice([-1, 1]) * (extent[axis] / 2 - inset)
    if flush or rng.random() < 0.3:
        if rng.random() < 0.4:
            axis = rng.integers(2)
            size[axis], centre[axis] = extent[axis], middle[axis]
        loop = Rectangle((float(centre[0]), float(centre[1])), float(size[0]), float(size[1]))
    else:
        loop = random_loop(rng, centre, size * 1.2)
    section = CrossSection([flatten(loop)])
    return Profile(loop) if (section ^ face).area() > 0.2 * section.area() else None


def _is_legible(solid: Manifold, count: int, camera: Camera, style: Style) -> bool:
    """One piece, in which every operation still shows and no edge is too short to draw."""
    if solid.is_empty() or sum(piece.volume() > 0 for piece in solid.decompose()) != 1:
        return False
    mesh, owners = triangles_of(solid)
    creases = [curve for curve in contours(mesh, camera) if not curve.smooth]
    shown = np.bincount([owners[curve.triangles].max() for curve in creases], minlength=count)
    round_ones = {owners[curve.triangles].max() for curve in creases if len(curve.points) > 12}
    shortest = min(length(curve.points) for curve in creases)
    return shortest > (0.05 if style == "paper" else 0.025) and all(
        shown[index] >= 5 or index in round_ones for index in range(count)
    )
