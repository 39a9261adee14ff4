import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenes import (
    active,
    box,
    curves_of,
    difference,
    draw,
    drawn,
    hole,
    now,
    on,
    on_paper,
    parse,
    solid_of,
    state,
    strokes_of,
    view_of,
    volume,
)

from free2cad_addon.blender import meshes, parts
from free2cad_addon.blender.pen import strokes, views
from free2cad_addon.blender.stack import records
from free2cad_addon.cad.profile import Rectangle
from free2cad_addon.cad.program import Program

CLOSE = 0.04  # of the volume


def add_camera(kind):
    camera = bpy.context.scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.type, camera.data.ortho_scale, camera.data.shift_x = kind, 0.15, 0.05
    camera.location = (0.11, -0.17, 0.13)
    camera.rotation_euler = camera.location.to_track_quat("Z", "Y").to_euler()
    bpy.context.collection.objects.link(camera)
    return views.of_camera(bpy.context.scene, bpy.context.evaluated_depsgraph_get())


@pytest.mark.parametrize("kind", ["ORTHO", "PERSP"])
def test_a_drawing_seen_by_the_camera_becomes_a_stack(plate, kind):
    pencil = drawn(plate, add_camera(kind), remember=False)
    before = [stroke.points for stroke in strokes_of(pencil)]
    part = parse(view="CAMERA")
    assert difference(part, plate) < CLOSE
    assert [modifier.type for modifier in part.modifiers] == ["BOOLEAN"] * 2
    assert [tool.parent for each in part.modifiers for tool in each.collection.objects] == [part] * 2
    assert part.free2cad.version == parts.FORMAT_VERSION
    assert all(np.array_equal(a, b.points) for a, b in zip(before, strokes_of(pencil), strict=True))


@pytest.mark.parametrize("mode", ["PAINT_GREASE_PENCIL", "EDIT"])
def test_parsing_leaves_the_sketch_in_object_mode(pencil, mode):
    bpy.ops.object.mode_set(mode=mode)
    assert parts.is_part(parse())
    assert (pencil.mode, bpy.context.mode) == ("OBJECT", "OBJECT")


def scribble():
    return [np.cumsum(np.random.default_rng(0).normal(size=(60, 3)), axis=0) * 2e-3]


@pytest.mark.parametrize(
    "curves",
    [None, [], [np.zeros((1, 3))], [np.zeros((3, 3))], [np.array([[0, 0, 0], [0.05, 0, 0]])], scribble()],
    ids=["no object", "no strokes", "a dot", "a held dot", "a line", "a scribble"],
)
def test_bad_input_says_what_to_do_and_changes_nothing(curves):
    if curves is not None:
        pencil = strokes.new_pencil(bpy.context, "Sketch", (0, 0, 0))
        parts.activate(bpy.context, draw(curves, view_of(), pencil) if curves else pencil)
        bpy.ops.object.mode_set(mode="PAINT_GREASE_PENCIL")
    before = state(), len(bpy.data.user_map())
    with pytest.raises(RuntimeError, match=r"^Error: .*(Draw|Select)") as error:
        parse()
    assert "Traceback" not in str(error.value)
    assert (state(), len(bpy.data.user_map())) == before


@pytest.mark.parametrize("elevation", [0, math.pi / 2], ids=["front", "top"])
def test_straight_along_an_axis_an_outline_is_extruded_and_loose_lines_are_refused(elevation):
    view = view_of(azimuth=-math.pi / 2, elevation=elevation)
    corners = views.lift(
        view.camera, np.array([(100, 100), (500, 100), (500, 400), (100, 400), (100, 100)]), np.zeros(3)
    )
    pencil = draw([corners[0:2], corners[2:4]], view)
    before = state()
    with pytest.raises(RuntimeError, match=r"Draw|Orbit|Turn"):
        parse()
    assert state() == before
    draw([corners[1:3], corners[3:5]], view, pencil)
    shown = view.camera.project(box(parse()))
    assert np.sort(shown, axis=0) == pytest.approx(np.array([(100, 100), (500, 400)]), abs=5)


def test_a_missing_camera_is_named(pencil):
    with pytest.raises(RuntimeError, match="no ordinary camera"):
        parse(view="CAMERA")


@pytest.mark.parametrize("distance", [np.inf, 0.25])
def test_panning_and_zooming_between_strokes_do_no_harm(plate, distance):
    first, later = (
        view_of(distance=distance),
        view_of(target=(0.02, 0.01, 0), scale=5000, distance=distance * 1.8),
    )
    paper = on_paper(curves_of(plate, first), first)
    draw(paper[15:], later, draw(paper[:15], first))
    assert difference(parse(), plate) < CLOSE


def test_strokes_from_two_directions_make_one_part(plate):
    pencil, view = drawn(plate), view_of(azimuth=2.2)
    draw(hole((-0.02, -0.012, 0.01), (0, 0, 1), 0.004, 0.01, view), view, pencil)
    assert solid_of(parse()).genus() == 2


def test_strokes_with_no_record_are_read_from_the_view_that_their_plane_faces(plate):
    drawn(plate, view_of(azimuth=2.5, elevation=0.7), remember=False)
    assert difference(parse(), plate) < CLOSE


def test_a_picture_on_an_upright_plane_gets_a_part_under_its_strokes(plate):
    """As in the 2D Animation template, whose camera sees the ground edge-on."""
    view, front = view_of(), view_of(azimuth=-math.pi / 2, elevation=0)
    page = [view.camera.project(curve) for curve in curves_of(plate, view)]
    draw([views.lift(front.camera, each, np.zeros(3)) for each in page], front)
    part = parse()
    shown = front.camera.project(np.array(solid_of(part).to_mesh64().vert_properties))
    drawing = np.concatenate(page)
    assert len(part.free2cad.operations) == 3
    assert [*shown.min(0), *shown.max(0)] == pytest.approx([*drawing.min(0), *drawing.max(0)], abs=12)
    assert part.scale[:] == pytest.approx((1, 1, 1), abs=1e-4)


def test_drawing_on_keeps_edits_and_parses_no_stroke_twice(pencil):
    part = parse()
    with pytest.raises(RuntimeError, match="Every stroke is parsed"):
        parse()
    part.free2cad.operations[0].depth, part.free2cad.operations[0].name = 0.02, "Foot"
    edited, view = records.operations(part), view_of(azimuth=2.2)
    bpy.ops.free2cad.keep_drawing()
    assert (active(), pencil.mode) != (part, "OBJECT")
    draw(hole((-0.02, -0.012, 0.02), (0, 0, 1), 0.004, 0.02, view), view, active())
    assert parse() == part
    assert records.operations(part)[:3] == edited
    assert part.free2cad.operations[0].name == "Foot"
    assert solid_of(part).genus() == 2


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1)])
def test_a_port_in_one_wall_of_a_rotated_offset_enclosure(scale):
    bpy.ops.mesh.primitive_cube_add(size=1)
    shell = active()
    shell.data.transform(Matrix.Diagonal((0.08, 0.05, 0.03, 1)))
    shell.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.003
    shell.modifiers[0].use_even_offset = True
    shell.modifiers.new("Bevel", "BEVEL").show_viewport = False
    shell.location, shell.rotation_euler, shell.scale = (0.3, -0.2, 0.1), (0.2, -0.1, 0.6), scale
    before, vertices = volume(shell), meshes.positions(shell.data)
    bpy.ops.free2cad.keep_drawing()
    view = view_of(azimuth=-0.5, target=shell.location)
    draw(hole((0.01, -0.025, 0), (0, -1, 0), 0.007, 0.003, view, shell.matrix_world), view, active())
    assert parse() == shell
    assert [modifier.type for modifier in shell.modifiers] == ["SOLIDIFY", "BOOLEAN", "BEVEL"]
    assert before - volume(shell) == pytest.approx(math.pi * 0.007**2 * 0.003, rel=0.1)
    assert np.array_equal(meshes.positions(shell.data), vertices)
    entry = shell.free2cad.operations[0]
    assert abs(now(entry).plane.normal) == pytest.approx([0, 1, 0], abs=1e-5)
    assert (entry.left, entry.bottom) == pytest.approx((0.05, 0.015), abs=5e-4)


def test_an_open_mesh_cannot_be_drawn_on():
    bpy.ops.mesh.primitive_plane_add()
    with pytest.raises(RuntimeError, match="not closed"):
        bpy.ops.free2cad.keep_drawing()
    assert (len(bpy.data.objects), parts.uid_of(active())) == (1, 0)


def test_two_objects_become_two_parts():
    boxes = Program(
        tuple(on((0, 0, 1), 0, "add", Rectangle((x, x), 0.02, 0.03), 0.012) for x in (-0.02, 0.025))
    )
    drawn(boxes)
    parse()
    assert [volume(each) for each in bpy.context.selected_objects] == pytest.approx([7.2e-6] * 2, rel=CLOSE)


def test_strokes_beside_a_part_begin_another(pencil):
    first = parse()
    drawn(Program((on((0, 0, 1), 0, "add", Rectangle((0.1, 0.06), 0.02, 0.03), 0.012),)), pencil=pencil)
    assert parse() != first
    assert len(first.free2cad.operations) == 3


def test_deleting_the_part_frees_its_strokes(pencil, plate):
    parse()
    bpy.ops.object.delete()
    parts.activate(bpy.context, pencil)
    assert difference(parse(), plate) < CLOSE


def test_parse_again_keeps_the_object_and_its_modifiers(pencil, plate):
    part = parse()
    part.free2cad.operations[1].mode = "SUBTRACT" if part.free2cad.operations[1].mode == "ADD" else "ADD"
    bevel = part.modifiers.new("Bevel", "BEVEL")
    bevel.show_viewport = False
    assert parse(again=True) == part
    assert difference(part, plate) < CLOSE
    assert [modifier.type for modifier in part.modifiers] == ["BOOLEAN", "BOOLEAN", "BEVEL"]


def mark(pencil, chosen, how):
    parts.activate(bpy.context, pencil)
    bpy.ops.object.mode_set(mode="EDIT")
    for index, stroke in enumerate(pencil.data.layers[0].frames[0].drawing.strokes):
        stroke.select = index in chosen
    bpy.ops.free2cad.mark_strokes(mark=how)


def test_ignored_strokes_take_their_operation_away_and_cleared_ones_bring_it_back(pencil):
    part = parse()
    cut = next(entry.uid for entry in part.free2cad.operations if entry.mode == "SUBTRACT")
    chosen = [index for index, stroke in enumerate(strokes_of(pencil)) if stroke.operation == cut]
    mark(pencil, chosen, "IGNORE")
    assert (solid_of(parse()).genus(), len(part.free2cad.operations)) == (0, 2)
    mark(pencil, chosen, "CLEAR")
    assert (solid_of(parse()).genus(), len(part.free2cad.operations)) == (1, 3)


def test_strokes_forced_together_end_in_one_operation(pencil):
    part = parse()
    boss = next(entry.uid for entry in part.free2cad.operations[1:] if entry.mode == "ADD")
    chosen = [index for index, stroke in enumerate(strokes_of(pencil)) if stroke.operation == boss]
    mark(pencil, chosen, "TOGETHER")
    parse()
    (operation,) = {strokes_of(pencil)[index].operation for index in chosen}
    assert operation in {entry.uid for entry in part.free2cad.operations}


def test_other_reading_steps_round_and_follows_edits(pencil):
    part = parse()
    entry = next(entry for entry in part.free2cad.operations[1:] if entry.readings)
    part.free2cad.operations[0].depth = 0.013
    part.free2cad.active_index, chosen, first = parts.index_of(entry), now(entry), box(part)
    bpy.ops.free2cad.other_reading()
    assert now(entry) != chosen
    for _ in entry.readings.splitlines()[1:]:
        bpy.ops.free2cad.other_reading()
    assert now(entry).plane.origin == pytest.approx(chosen.plane.origin)
    assert box(part) == pytest.approx(first)


def test_other_whole_reading_gives_another_part_and_parse_again_the_first(plate):
    view = view_of()
    by_eye = [each + 0.002 * np.sin(70 * each[:, [1, 2, 0]]) for each in curves_of(plate, view)]
    draw(by_eye, view)
    part = parse(view="ESTIMATE")
    first = volume(part)
    assert parse(view="ESTIMATE", other=True) == part
    assert part.free2cad.runner_up == 1
    assert volume(part) != pytest.approx(first, rel=1e-3)
    parse(view="ESTIMATE", again=True)
    assert (part.free2cad.runner_up, volume(part)) == (0, pytest.approx(first, rel=1e-3))


def test_empty_hidden_transformed_and_keyframed_layers(plate):
    view, scene = view_of(), bpy.context.scene
    curves = curves_of(plate, view)
    pencil = draw(scribble(), view)
    pencil.data.layers[0].hide = True
    group = pencil.data.layer_groups.new("Hidden")
    for setting in ("in a hidden group", "later", "transformed", "replaced"):
        strokes.new_layer(pencil, scene)
        layer = pencil.data.layers.active
        if setting == "transformed":
            layer.translation, layer.rotation, layer.scale = (0.1, 0, 0.2), (0.3, 0, 1), (2, 2, 0.5)
            draw(curves[:10], view, pencil)
            continue
        draw(scribble(), view, pencil)
        if setting == "later":
            layer.frames.move(1, 50)
        elif setting == "replaced":
            layer.frames.new(5)
            draw(curves[10:], view, pencil)
        else:
            pencil.data.layers.move_to_layer_group(layer, group)
    group.hide = True
    pencil.data.layers.new("No frames")
    pencil.data.layers.new("No strokes").frames.new(1)
    scene.frame_set(7)
    assert len(strokes_of(pencil)) == len(curves)
    assert difference(parse(), plate) < CLOSE


def test_a_moved_sketch_takes_its_views_along(pencil, plate):
    pencil.matrix_world = matrix = (
        Matrix.Translation((3, 1, 0)) @ Matrix.Rotation(math.pi / 2, 4, "Z") @ Matrix.Scale(10, 4)
    )
    assert difference(parse(), plate, matrix) < CLOSE


def test_bezier_and_cyclic_strokes_are_read_as_they_show():
    corners = np.array([[1.0, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
    drawing = draw([corners, corners], view_of(elevation=math.pi / 2)).data.layers[0].frames[0].drawing
    drawing.set_types(type="BEZIER", indices=[0])
    handles = 0.5523 * np.roll(corners, -1, axis=0)
    for side, sign in (("left", -1), ("right", 1)):
        meshes.set_attribute(
            drawing, f"handle_{side}", "FLOAT_VECTOR", "POINT", np.tile(corners + sign * handles, (2, 1))
        )
    for stroke in drawing.strokes:
        stroke.cyclic = True
    circle, square = (stroke.points for stroke in strokes_of(active()))
    assert len(circle) > 40
    assert np.linalg.norm(circle, axis=1) == pytest.approx(1, abs=1e-3)
    assert square == pytest.approx(corners[[0, 1, 2, 3, 0]], abs=1e-6)


@pytest.mark.parametrize("size", [0.002, 200])
def test_tiny_and_huge_parts(plate, size):
    factor = size / 0.06
    program = Program(tuple(each.transformed(np.diag([factor] * 3 + [1])) for each in plate.operations))
    drawn(program, view_of(target=(0, 0, 0.01 * factor), scale=9000 / factor))
    part = parse()
    assert difference(part, program) < CLOSE
    part.free2cad.operations[0].depth = size
    assert solid_of(part).genus() == 1


def test_a_gpu_that_is_not_there_is_an_error_that_says_gpu(pencil):
    from free2cad_addon import runtime

    try:
        runtime.load("strokes", "gpu")
    except ValueError:
        addon = bpy.context.preferences.addons.new()
        addon.module = "free2cad_addon"
        try:
            addon.preferences.device = "GPU"
            with pytest.raises(RuntimeError, match="GPU"):
                parse()
        finally:
            bpy.context.preferences.addons.remove(addon)
    assert parse().free2cad.provider == runtime.CPU
