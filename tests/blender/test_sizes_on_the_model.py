"""The sizes and handles as the viewport lays them out. tests/window/editing.py has the mouse and the keys."""

from itertools import combinations

import bpy
import pytest
from scenes import parse, view_of, volume

from free2cad_addon.blender.operators.on_model import choose, put_strokes_away
from free2cad_addon.blender.ui import dragging, overlay, pointer, sizes


@pytest.mark.parametrize("index", [0, 1, 2])
@pytest.mark.parametrize("view", [view_of(), view_of(2.0, -0.4, distance=0.2), view_of(0.0, 0.0)])
def test_every_label_can_be_clicked(part, index, view):
    part.free2cad.active_index, part.scale.x = index, -1
    bpy.context.view_layer.update()
    laid_out = sizes.laid_out(bpy.context, view)
    assert (
        [laid_out.at(each.centre) for each in laid_out.labels]
        == [each.size for each in laid_out.labels]
        != []
    )
    for one, other in combinations(laid_out.labels, 2):
        assert (abs(one.centre - other.centre) >= one.half + other.half).any()
    assert {each.text for each in laid_out.labels} <= {
        getattr(e, "text", "") for e in overlay.everything(bpy.context, view)
    }


def test_a_name_before_a_value_makes_a_variable(part):
    bpy.context.scene.unit_settings.length_unit = "MILLIMETERS"
    bpy.ops.free2cad.set_formula(dimension="depth", formula="gauge = 4")
    assert part.free2cad.variables["gauge"].value == pytest.approx(0.004)
    assert "Depth gauge = 4" in [each.text for each in sizes.laid_out(bpy.context, view_of()).labels]


def test_several_holes_are_chosen_and_sized_together(part):
    before = volume(part)
    bpy.ops.free2cad.add_hole(at=(0.025, 0.015, 0.01), also=[{"name": "", "at": (0.025, -0.015, 0.01)}])
    bpy.ops.free2cad.set_formula(dimension="diameter", formula="3 mm")
    assert before - volume(part) == pytest.approx(2 * 3.1416 * 0.0015**2 * 0.01, rel=0.02)


def test_shift_adds_to_the_choice_and_takes_from_it(part):
    def chosen():
        return part.free2cad.active_index, [entry.chosen for entry in part.free2cad.operations]

    choose(part, 1, extend=False)
    choose(part, 2, extend=True)
    assert chosen() == (2, [False, True, True])
    choose(part, 2, extend=True)
    assert chosen() == (1, [False] * 3)


def test_a_drawing_is_put_away_at_the_first_edit_on_the_model_and_no_other(pencil):
    parse()
    for hidden in (True, False):
        put_strokes_away(bpy.context)
        assert pencil.hide_viewport == hidden
        pencil.free2cad_sketch.show_strokes = True


def test_a_drag_shows_its_own_size_alone_and_can_be_taken_back(part):
    before, view = volume(part), view_of()
    handle = next(
        each.handle for each in sizes.laid_out(bpy.context, view).grips if each.handle.kind == "depth"
    )
    drag = dragging.Drag(bpy.context, pointer.active_model(bpy.context), handle, (400, 300))
    drag.move((400, 400), snapping=False)
    (label,) = sizes.laid_out(bpy.context, view).labels
    assert (label.size, volume(part)) == ("depth", before)  # the label is ahead of the solid
    assert label.text != "Depth 10"
    assert bpy.app.timers.is_registered(drag.timer)
    drag.timer()
    assert float(label.text.split()[1]) == pytest.approx(part.free2cad.operations[0].depth * 1e3, abs=1e-3)
    assert volume(part) != pytest.approx(before)
    drag.take_back()
    assert volume(part) == pytest.approx(before)
    assert len(sizes.laid_out(bpy.context, view).labels) > 1


def test_a_slow_outline_waits_for_the_pointer_to_rest_and_the_number_does_not(part, monkeypatch):
    monkeypatch.setattr(dragging, "QUICK", 0.0)
    view = view_of()
    handle = next(e.handle for e in sizes.laid_out(bpy.context, view).grips if e.handle.kind == "depth")
    drag = dragging.Drag(bpy.context, pointer.active_model(bpy.context), handle, (400, 300))
    drag.move((400, 400), snapping=False)
    outlined = pointer.current.ahead
    drag.move((400, 450), snapping=False)
    assert pointer.current.ahead is outlined
    (number,) = (each.text for each in overlay.everything(bpy.context, view) if hasattr(each, "text"))
    drag.timer()
    assert [each.text for each in sizes.laid_out(bpy.context, view).labels] == [f"Depth {number}"]
    drag.finish()
    assert part.free2cad.operations[0].depth * 1e3 == pytest.approx(float(number.split()[0]), rel=1e-3)
