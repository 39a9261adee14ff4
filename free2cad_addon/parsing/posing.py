"""Move the camera and the prisms together toward the ink, since people keep to no view exactly."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..sketch.camera import Camera
from ..sketch.polyline import dot, left_of, norms
from .blocking import blocks
from .ink import Ink
from .prism import PARALLEL, Shape
from .reading import Reading
from .refining import DAMPING, Unknowns, freedoms, ink_rows, ties
from .shapes import Tidier
from .stage import ALONG_AXIS, LOWEST_VIEW
from .view import CORRECTION, orbited

WIDER = 2.0  # times the tolerance, while a first guess is still far from its ink
LEAST_PERSPECTIVE, MOST_PERSPECTIVE = 0.04, 0.6  # one over the eye's distance


@dataclass(frozen=True)
class Freedom:
    """The ways in which a camera may change, and how stiff each is."""

    changed: Callable[[Camera, np.ndarray], Camera]
    stiffness: np.ndarray


def _sheared(camera: Camera, steps: np.ndarray) -> Camera:
    """Each axis runs any way on the page, and may taper away from the viewer."""
    matrix, facing = camera.matrix / camera.matrix[2, 3], np.sign(camera.toward_viewer(np.zeros(3)))
    matrix[:2, :3] += steps[:6].reshape(2, 3)
    taper = (steps[6:] - facing * matrix[2, :3]).clip(0, MOST_PERSPECTIVE)
    matrix[2, :3] = -facing * taper * (norms(taper) > LEAST_PERSPECTIVE)
    return Camera(matrix)


ORBIT = Freedom(orbited, np.full(2, 0.0005))
ANY_VIEW = Freedom(_sheared, np.array([0.012] * 6 + [0.002] * 3))
PROBE = 0.05  # of each freedom, to measure what it does


@dataclass(frozen=True)
class Pose:
    reading: Reading
    moved: np.ndarray  # how far the camera has gone in each of its freedoms

    def stepped(self, freedom: Freedom, ink: Ink) -> Pose:
        """One step of least squares, after which the reading is judged against `ink`."""
        reading, camera = self.reading, self.reading.scene.camera
        if reading.is_empty:
            return self
        unknowns = Unknowns(reading.prisms)
        jacobian, weights, misses, piece = ink_rows(reading, unknowns)
        free, across = freedoms(ties(reading, unknowns), unknowns.size), left_of(reading.headings[piece])
        probes = [freedom.changed(camera, probe) for probe in PROBE * np.eye(len(self.moved))]
        slopes = [
            dot(c.project(reading.places[piece]) - reading.points[piece], across) / PROBE for c in probes
        ]
        rows = np.column_stack([*slopes, jacobian @ free])
        springs = np.append(freedom.stiffness, np.full(free.shape[1], DAMPING))
        pull = rows.T @ (weights * misses) - 0.3 * springs * np.pad(self.moved, (0, free.shape[1]))
        steps = np.linalg.solve(rows.T @ (rows * weights[:, None]) + np.diag(springs), pull)
        own, prisms = steps[: len(self.moved)], unknowns.moved(free @ steps[len(self.moved) :])
        if all(prism.has_depth for prism in prisms) and abs(self.moved + own).max() < 0.6:
            scene = replace(reading.scene, ink=ink, camera=freedom.changed(camera, own))
            if (scene.camera.toward_viewer(np.zeros(3)) * camera.toward_viewer(np.zeros(3))).min() > 0:
                return Pose(Reading(scene, tuple(prisms)), self.moved + own)
        return Pose(Reading(replace(reading.scene, ink=ink), reading.prisms, reading), self.moved)


def posed(guesses: Sequence[Reading], freedom: Freedom) -> Generator[None, None, list[Pose]]:
    """The guesses after fitting, best first. The worse half is dropped at each of the later steps."""
    ink = guesses[0].scene.ink
    wide = ink.loosened(WIDER)
    still = np.zeros(len(freedom.stiffness))
    poses = [Pose(Reading(replace(each.scene, ink=wide), each.prisms, each), still) for each in guesses]
    for step, judge in enumerate((wide, wide, ink, ink, ink, ink)):
        for index, pose in enumerate(poses):
            poses[index] = pose.stepped(freedom, judge)
            yield
        poses.sort(key=lambda pose: pose.reading.cost)
        del poses[max(3, len(poses) // 2) if step > 1 else len(poses) :]
    return poses


def turned_views(reading: Reading) -> Generator[None, None, list[tuple[Reading, float]]]:
    """A known camera orbited until the first body is plain and on its ink, with its doubt; or nothing."""
    if reading.is_empty or (
        reading.left_over < 0.1 and all(prism.shape.is_plain for prism in reading.prisms)
    ):
        return []
    first = reading.prisms[0]
    own = reading.with_prisms([first])
    guess = own if first.shape.is_plain else _made_plain(own)
    if not guess.prisms[0].shape.is_plain:
        return []
    (pose,) = yield from posed([guess], ORBIT)
    turn = float(np.arccos(min(1.0, pose.reading.scene.camera.back @ own.scene.camera.back)))
    if first.shape.is_plain:
        better = pose.reading.misfit < own.misfit - 0.03 and turn > np.radians(2.5)
    else:
        better = pose.reading.misfit < own.misfit + 0.05
    doubt = 0.02 + 0.3 * turn * (len(first.shape.corners) < 5)  # few corners are easily made regular
    doubt *= own.scene.ink.looseness**2 / min(2, len(reading.prisms))  # features bear a view out
    return [(pose.reading.grounded(), doubt)] if better and turn < 1.2 * CORRECTION else []


def _made_plain(body: Reading) -> Reading:
    """A lone prism as a plain one, seen from the height at which an upright one comes nearest to that."""
    (prism,), scene = body.prisms, body.scene
    camera, count = scene.camera, len(prism.shape.corners)
    if prism.axes[2, 2] > PARALLEL and count != 4:
        foot = camera.project(prism.at(prism.shape.corners, prism.low))
        cameras = [orbited(camera, np.array([tilt, 0])) for tilt in np.linspace(-CORRECTION, CORRECTION, 15)]
        cameras = [each for each in cameras if each.back[2] > LOWEST_VIEW] or [camera]
        rings = [each.unproject(foot, prism.axes, prism.low) @ (1, 1j) for each in cameras]
        waves = abs(np.fft.fft(rings))  # a regular polygon has no backward one
        best = int((waves[:, -1] / waves[:, 1]).argmin())
        taller = norms(camera.back[:2]) / norms(cameras[best].back[:2])
        shape = Shape(tuple(rings[best].tolist()), prism.shape.bulges)
        prism = replace(prism, shape=shape, high=prism.low + float(taller) * (prism.high - prism.low))
        camera = cameras[best]
    shape = Tidier.on(prism.axes, camera, scene.ink.tolerance, True).regular(prism.shape, 4.0)
    return Reading(replace(scene, camera=camera), (replace(prism, shape=shape),))


def tilted(reading: Reading) -> list[Camera]:
    """A higher and a lower view, for a small drawing that reads badly. Upright lines fit any height."""
    odd = sum(not prism.shape.is_plain for prism in reading.prisms)
    if len(reading.scene.ink.curves) > 36 or (odd < 2 and reading.left_over < 0.4):
        return []
    cameras = [orbited(reading.scene.camera, np.radians([tilt, 0])) for tilt in (-8, 8)]
    return [camera for camera in cameras if LOWEST_VIEW < camera.back[2] < ALONG_AXIS]


def free_views(readings: Sequence[Reading]) -> Generator[None, None, list[tuple[Reading, float]]]:
    """Views fitted to the first of these readings, and to plain blocks in the view of each."""
    found = [] if readings[0].is_empty else (yield from posed(readings[:1], ANY_VIEW))
    if readings[0].left_over > 0.1 or readings[0].scene.ink.looseness > 1.8:
        guesses = [r.with_prisms([block]) for r in readings for block in blocks(r.scene.ink, r.scene.camera)]
        found += (yield from posed(guesses, ANY_VIEW))[:2]
    return [(p.reading.grounded(), 0.3 * float(norms(p.moved)) ** 2) for p in found if not p.reading.is_empty]
