"""Strokes in and out of Grease Pencil objects and annotations, with the notes that we keep on each."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import bpy
import numpy as np
from mathutils import Matrix

from ...cad.transforms import moved
from ...errors import Free2CADError
from .. import meshes, parts
from .views import View

# Curve attributes, which follow their strokes through undo and erasing. The view's first three rows project
# the layer's own coordinates, so it moves with the object; its last holds the page's size and RAW.
VIEW = "free2cad_view"
TAGS = ("part", "operation", "group")
RAW = (3, 2)  # 1 until the drawing aids have seen the stroke
IGNORED = -1  # as a group
CATMULL_ROM, BEZIER = 0, 2
SAMPLES = 12  # to a Bézier segment


@dataclass(eq=False)
class Stroke:
    points: np.ndarray  # (n, 3) in the world
    view: View | None  # that it was drawn from
    address: tuple[str, int]  # its layer and index; for an annotation, its fingerprint and 0
    part: int = 0  # that it was parsed into
    operation: int = 0  # that explains it
    group: int = 0  # shared by strokes that the user has forced together
    selected: bool = False


def layer_matrix(pencil: bpy.types.Object, layer: bpy.types.bpy_struct) -> np.ndarray:
    holder = pencil.matrix_world
    if layer.parent is not None:
        bone = layer.parent.pose.bones.get(layer.parent_bone) if layer.parent.pose else None
        holder = layer.parent.matrix_world @ (bone.matrix if bone else Matrix()) @ layer.matrix_parent_inverse
    return np.array(holder @ layer.matrix_local)


def offsets_of(drawing: bpy.types.bpy_struct) -> np.ndarray:
    """Where each stroke's points start, and where the last one's end."""
    if not len(drawing.strokes):
        return np.zeros(1, np.int32)
    offsets = np.empty(len(drawing.curve_offsets), np.int32)
    drawing.curve_offsets.foreach_get("value", offsets)
    return offsets


def records_of(drawing: bpy.types.bpy_struct) -> np.ndarray:
    """Each stroke's VIEW, (n, 4, 4)."""
    records = meshes.attribute(drawing, VIEW, "value", 4, 4)
    return np.zeros((len(drawing.strokes), 4, 4)) if records is None else records


def store_records(drawing: bpy.types.bpy_struct, records: np.ndarray) -> None:
    meshes.set_attribute(drawing, VIEW, "FLOAT4X4", "CURVE", records)


def record_of(view: View, raw: bool = False) -> np.ndarray:
    return np.vstack([view.matrix, [*view.size, float(raw), 0.0]])


def view_in(record: np.ndarray) -> View | None:
    return View(record[:3], (record[3, 0], record[3, 1])) if record[3, 0] > 0 else None


class Pencil:
    """The strokes that a Grease Pencil object shows at the current frame."""

    def __init__(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        self.object, self.frame = obj, scene.frame_current

    def drawings(self) -> Iterator[tuple[bpy.types.bpy_struct, bpy.types.bpy_struct]]:
        for layer in self.object.data.layers:
            node = layer
            while node is not None and not node.hide:
                node = node.parent_group
            frame = layer.get_frame_at(self.frame)
            if node is None and frame is not None and frame.drawing is not None:
                yield layer, frame.drawing

    def read(self) -> list[Stroke]:
        found = []
        for layer, drawing in self.drawings():
            matrix, offsets = layer_matrix(self.object, layer), offsets_of(drawing)
            if len(offsets) < 2 or not np.linalg.det(matrix):
                continue
            inverse, records = np.linalg.inv(matrix), records_of(drawing)
            tags = np.column_stack([_column(drawing, f"free2cad_{tag}") for tag in TAGS]).astype(int).tolist()
            selected = _selection(drawing, offsets)
            for index, points in enumerate(_polylines(drawing, offsets)):
                view = view_in(records[index])
                stroke = Stroke(moved(points, matrix), view and view.of(inverse), (layer.name, index))
                (stroke.part, stroke.operation, stroke.group), stroke.selected = tags[index], selected[index]
                found.append(stroke)
        return found

    def store_tags(self, strokes: Sequence[Stroke]) -> None:
        if self.object.data.library:
            return
        for layer, drawing in self.drawings():
            own = [stroke for stroke in strokes if stroke.address[0] == layer.name]
            for tag in TAGS if own else ():
                values = _column(drawing, f"free2cad_{tag}")
                values[[stroke.address[1] for stroke in own]] = [getattr(stroke, tag) for stroke in own]
                meshes.set_attribute(drawing, f"free2cad_{tag}", "INT", "CURVE", values)
        self.object.data.update_tag()

    def targets(self) -> list[int]:
        return parts.targets_of(self.object)

    def add_target(self, part: bpy.types.Object) -> None:
        parts.add_target(self.object, part)

    def is_imported(self) -> bool:
        settings = parts.settings_of(self.object)
        return settings is not None and settings.imported


def _column(drawing: bpy.types.bpy_struct, name: str, default: int = 0) -> np.ndarray:
    values = meshes.attribute(drawing, name, "value")
    return np.full(len(drawing.strokes), float(default)) if values is None else values


def _selection(drawing: bpy.types.bpy_struct, offsets: np.ndarray) -> list[bool]:
    chosen = _column(drawing, ".selection", 1)  # absent means that everything is selected
    if len(chosen) != len(offsets) - 1:
        chosen = np.maximum.reduceat(chosen, offsets[:-1])
    return [bool(each) for each in chosen]


def _polylines(drawing: bpy.types.bpy_struct, offsets: np.ndarray) -> Iterator[np.ndarray]:
    points, cyclic, kinds = (
        meshes.positions(drawing),
        _column(drawing, "cyclic"),
        _column(drawing, "curve_type"),
    )
    left, right = (meshes.attribute(drawing, f"handle_{side}", "vector", 3) for side in ("left", "right"))
    for index, (start, end) in enumerate(pairwise(offsets)):
        order = np.arange(start, end + int(cyclic[index]))
        order[end - start :] = start
        knots = points[order]
        if len(knots) > 1 and kinds[index] == BEZIER and left is not None and right is not None:
            yield _bezier(knots, left[order], right[order])
        elif len(knots) > 2 and kinds[index] == CATMULL_ROM:
            tangents = np.gradient(knots, axis=0) / 3
            yield _bezier(knots, knots - tangents, knots + tangents)
        else:
            yield knots


def _bezier(knots: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    t = np.arange(SAMPLES) / SAMPLES
    weights = np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]).T
    segments = weights @ np.stack([knots[:-1], right[:-1], left[1:], knots[1:]], axis=1)
    return np.vstack([segments.reshape(-1, 3), knots[-1]])


class Annotations:
    """The scene's annotation strokes. They have no attributes, so our notes go by their points' checksum."""

    NOTES = "free2cad_notes"

    def __init__(self, scene: bpy.types.Scene, active: bpy.types.Object | None = None) -> None:
        self.data = scene.annotation if bpy.app.version >= (5, 0) else scene.grease_pencil
        self.frame, self.active = scene.frame_current, active

    def _shown(self) -> Iterator[tuple[bpy.types.bpy_struct, np.ndarray, str]]:
        for layer in () if self.data is None else self.data.layers:
            begun = [frame for frame in layer.frames if frame.frame_number <= self.frame]
            if begun and not layer.annotation_hide and not layer.is_ruler:
                for stroke in max(begun, key=lambda frame: frame.frame_number).strokes:
                    points = np.empty((len(stroke.points), 3), np.float32)
                    stroke.points.foreach_get("co", points.ravel())
                    if len(points):
                        yield stroke, points.astype(float), _fingerprint(points)

    def read(self) -> list[Stroke]:
        notes, found = {} if self.data is None else json.loads(self.data.get(self.NOTES, "{}")), []
        for _, points, key in self._shown():
            record, *tags = notes.get(key, [None])
            found.append(Stroke(points, record and view_in(np.array(record)), (key, 0), *tags))
        return found

    def newest(self) -> Stroke | None:
        """The last stroke of the layer being drawn on."""
        layer = (
            None
            if self.data is None or not self.data.layers
            else self.data.layers[self.data.layers.active_index]
        )
        drawn = layer.active_frame.strokes[-1:] if layer and layer.active_frame else []
        shown = zip(self.read(), self._shown(), strict=True)
        return next((stroke for stroke, (original, _, _) in shown if original in drawn), None)

    def store_tags(self, strokes: Sequence[Stroke]) -> None:
        notes = json.loads(self.data.get(self.NOTES, "{}"))
        for stroke in strokes:
            record = stroke.view and record_of(stroke.view).tolist()
            notes[stroke.address[0]] = [record, *(getattr(stroke, tag) for tag in TAGS)]
        self.data[self.NOTES] = json.dumps(notes)

    def transform(self, part: int, matrix: np.ndarray) -> None:
        """Move the strokes of one part, and their views with them."""
        strokes = []
        for stroke, (original, _, _) in zip(self.read(), self._shown(), strict=True):
            if stroke.part == part:
                points = moved(stroke.points, matrix).astype(np.float32)
                original.points.foreach_set("co", points.ravel())
                stroke.address = (_fingerprint(points), 0)
                stroke.view = stroke.view and stroke.view.of(np.linalg.inv(matrix))
                strokes.append(stroke)
        if strokes:
            self.store_tags(strokes)

    def targets(self) -> list[int]:
        return [parts.uid_of(self.active)]

    def add_target(self, part: bpy.types.Object) -> None:
        parts.enrol(part)

    def is_imported(self) -> bool:
        return False


def _fingerprint(points: np.ndarray) -> str:
    return str(zlib.crc32(points.tobytes()))


Source = Pencil | Annotations


def source_for(context: bpy.types.Context, kind: str = "AUTO") -> Source:
    """The active Grease Pencil object; else unparsed annotations; else the active part's sketch."""
    active, pencil = context.view_layer.objects.active, parts.active_sketch(context)
    notes = Annotations(context.scene, active)
    if kind == "ANNOTATIONS":
        return notes
    if kind == "AUTO" and not parts.is_pencil(active):
        strokes = notes.read()
        if strokes and (pencil is None or any(stroke.view and not stroke.part for stroke in strokes)):
            return notes
    if pencil is None:
        raise Free2CADError("There is no drawing. Select a Grease Pencil object, or click New Sketch.")
    return Pencil(pencil, context.scene)


def new_pencil(context: bpy.types.Context, name: str, color: tuple[float, ...]) -> bpy.types.Object:
    """An empty Grease Pencil object with one layer and one material."""
    pencils = bpy.data.grease_pencils if bpy.app.version >= (5, 0) else bpy.data.grease_pencils_v3
    pencil = bpy.data.objects.new(name, pencils.new(name))
    ink = bpy.data.materials.new("Ink")
    bpy.data.materials.create_gpencil_data(ink)
    ink.grease_pencil.color = (*color, 1.0)
    pencil.data.materials.append(ink)
    pencil.show_in_front, pencil.use_grease_pencil_lights = True, False
    new_layer(pencil, context.scene)
    parts.home(context).objects.link(pencil)
    return pencil


def new_layer(pencil: bpy.types.Object, scene: bpy.types.Scene) -> None:
    layer = pencil.data.layers.new("Lines", set_active=True)
    layer.use_lights = False
    layer.frames.new(min(scene.frame_start, scene.frame_current))


def add_strokes(
    pencil: bpy.types.Object, lines: Sequence[np.ndarray], radii: np.ndarray, view: View | None = None
) -> None:
    """Add polylines, in the world, to the active layer; `radii` has one value for each of their points."""
    layer = pencil.data.layers.active
    drawing, matrix = layer.frames[-1].drawing, layer_matrix(pencil, layer)
    drawing.add_strokes([len(line) for line in lines])
    points = meshes.positions(drawing)
    old_radii, first = meshes.attribute(drawing, "radius", "value"), len(points) - len(radii)
    points[first:] = moved(np.concatenate(lines), np.linalg.inv(matrix))
    meshes.set_attribute(drawing, "position", "FLOAT_VECTOR", "POINT", points)
    earlier = np.full(first, radii.mean()) if old_radii is None else old_radii[:first]
    meshes.set_attribute(drawing, "radius", "FLOAT", "POINT", np.concatenate([earlier, radii]))
    if view is not None:
        records = records_of(drawing)
        records[-len(lines) :] = record_of(view.of(matrix))
        store_records(drawing, records)
    drawing.tag_positions_changed()
    pencil.data.update_tag()
