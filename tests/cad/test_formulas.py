import math

import pytest

from free2cad_addon.cad import edits, formulas, variables
from free2cad_addon.cad.evaluation import attach, work_out
from free2cad_addon.cad.program import Program, Variable
from free2cad_addon.errors import Free2CADError

KNOWN = Program(
    variables=(Variable("wall", 0.002), Variable("n", 3, "count"), Variable("lean", 0.1, "angle"))
)


def value(text, unit="length"):
    node = formulas.parse(variables.stored_formula(KNOWN, text, unit, ("mm", "deg")))
    return formulas.value_of(
        node, lambda name: {each.name: each.value for each in KNOWN.variables}[name.name]
    )


@pytest.mark.parametrize(
    ("text", "millimetres"),
    [
        ("wall * 2", 4),
        ("1/4 in + wall", 8.35),
        ('1 1/2"', 38.1),
        ("50 mm - wall", 48),
        ("wall + 1", 3),
        ("n * 5", 15),
        ("10 / 4", 2.5),
        ("= max(wall, 3) - (1 - .5)", 2.5),
        ("10mm / (n * 2) / (1 / 3)", 5),
        ("-(wall - 1e1)", 8),
        ("wall * wall / 1 cm", 0.4),
    ],
)
def test_lengths(text, millimetres):
    assert value(text) == pytest.approx(millimetres / 1000)


def test_angles_and_counts():
    assert (value("360 / n", "angle"), value("lean + 90°", "angle")) == pytest.approx(
        (math.tau / 3, 0.1 + math.pi / 2)
    )
    assert value("10 mm / wall + n", "count") == pytest.approx(8)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gap", "names gap"),
        ("Lid.width", "no operation is called"),
        ("wall + lean", "is an angle"),
        ("wall * wall", "an area"),
        ("1 / (n - 3) * wall", "divides by zero"),
        ("1e200 * 1e200", "too large"),
        ("1 + " * 60 + "1", "too long"),
        *(
            (text, "may hold")
            for text in ("", "2 ** 9", "open(wall)", "wall.a.b", "__0", "[1]", "1 if n else 2", "5 yd", "\0")
        ),
    ],
)
def test_a_bad_formula_names_its_cause(text, cause):
    with pytest.raises(Free2CADError, match=cause):
        value(text)


def test_variables_refer_to_one_another_in_any_order_but_not_in_a_circle():
    program = variables.set_variable(KNOWN, Variable("gap", 0.001))
    program = variables.set_variable(program, Variable("wall", 0, formula="gap * n"))
    assert work_out(program).variables["wall"] == pytest.approx(0.003)
    with pytest.raises(Free2CADError, match="circular"):
        variables.set_variable(program, Variable("gap", 0, formula="wall / 2"))


def test_a_size_follows_its_formula_through_renaming_and_removal(plate):
    result = attach(Program(plate.operations, None, KNOWN.variables))
    text = variables.stored_formula(result.program, "wall * 2 + PLATE.depth", "length", ("mm", "deg"))
    program = variables.renamed(edits.set_size(result, 1, "depth", text), "wall", "gauge")
    program = variables.set_variable(program, Variable("gauge", 0.005))
    assert (
        variables.shown_formula(dict(program.operations[1].typed)["depth"], {"plate": "Top plate"})
        == "gauge * 2 + Top_plate.depth"
    )
    program = variables.without_variable(work_out(program), "gauge")
    assert work_out(program).outcomes[1].sizes["depth"] == pytest.approx(0.02)


@pytest.mark.parametrize(("text", "cause"), [("hole.diameter", "earlier size"), ("boss.depth", "circular")])
def test_a_size_cannot_follow_itself_or_a_later_one(plate, text, cause):
    result = attach(plate)
    program = edits.set_size(result, 1, "depth", text)
    with pytest.raises(Free2CADError, match=cause):
        variables.check_formulas(result, program, 1)
    assert cause in work_out(program).problem_of(1)
    assert work_out(program).outcomes[1].sizes["depth"] == plate.operations[1].depth
