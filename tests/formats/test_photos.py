"""Pictures in, and what tracing makes of them."""

import io
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import free2cad_addon as f2c
from benchmarks.sameness import same_shape
from examples.make import PROGRAMS
from free2cad_addon.cad.solid import build
from free2cad_addon.cli import main
from free2cad_addon.sketch.polyline import length, on_circle
from free2cad_addon.sketch.tracing import trace
from free2cad_addon.sketch.tracing.slant import warped
from models.photos import Look, photograph

EXAMPLE = Path(__file__).parents[2] / "examples" / "bracket.jpg"
FRONT = np.array([[200, 250], [500, 250], [500, 500], [200, 500], [200, 250]], float)
BOX = [FRONT, np.array([[200, 250], [320, 130], [620, 130], [620, 380], [500, 500]], float)]
BOX += [np.array([[500, 250], [620, 130]], float), (350, 375) + 60 * on_circle(np.linspace(0, 2 * np.pi, 50))]


def gap(strokes, others):
    return shapely.hausdorff_distance(
        *(shapely.MultiLineString(list(each)) for each in (strokes, others)), 0.1
    )


def drawn(lines=BOX, width=3, size=(800, 600)):
    picture = Image.new("L", size, 255)
    for line in lines:
        ImageDraw.Draw(picture).line(np.ravel(line).tolist(), 0, width, "curve")
    return picture


@pytest.mark.parametrize(
    "look",
    [
        Look("ballpoint", "ruled", slant=12, turn=3, shadow=0.4),
        Look("hard pencil", "squared", turn=-4, sheet=1.0),
        Look("soft pencil", "isometric", shadow=0.4),
        Look("marker", "plain", slant=25, sheet=0.7, shadow=0.3),
    ],
    ids=lambda look: look.pen,
)
def test_only_the_pens_lines_are_traced(look):
    jpeg, to_picture = photograph(BOX, look, np.random.default_rng(0))
    picture = Image.open(io.BytesIO(jpeg))
    tracing = trace(picture)
    scaling = np.diag([*np.divide(tracing.picture.size, picture.size), 1])
    back = np.linalg.inv(tracing.flattening.matrix @ scaling @ to_picture)
    assert gap([warped(stroke, back) for stroke in tracing.sketch.strokes], BOX) < 9
    assert len(tracing.sketch.strokes) <= 16


@pytest.mark.parametrize(("paper", "sheet"), [("plain", 0.7), ("squared", 1.15), ("ruled", 1.15)])
def test_a_slanted_sheet_is_straightened_by_its_corners_or_its_ruling(paper, sheet):
    look = Look(paper=paper, slant=25, turn=6, sheet=sheet)
    jpeg, _ = photograph([FRONT], look, np.random.default_rng(2))
    outer = shapely.MultiPoint(np.concatenate(trace(Image.open(io.BytesIO(jpeg))).sketch.strokes)).convex_hull
    left, top, right, bottom = outer.bounds
    assert outer.area > 0.96 * outer.envelope.area
    assert (right - left) / (bottom - top) == pytest.approx(1.2, rel=0.05)


def transparent(picture, colour):
    return Image.merge("LA", [Image.new("L", picture.size, colour), ImageOps.invert(picture)])


def on_its_side(picture):
    turned = picture.rotate(90, expand=True)
    turned.getexif()[274] = 6
    return turned


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("turned.JPEG", on_its_side),
        ("print.jpg", lambda picture: picture.convert("CMYK")),
        ("chalk.webp", lambda picture: ImageOps.colorize(picture, "white", "#243")),
        ("dark-on-clear.png", lambda picture: transparent(picture, 0)),
        ("light-on-clear.png", lambda picture: transparent(picture, 255)),
        ("deep.png", lambda picture: Image.fromarray(np.asarray(picture, np.uint16) * 200 + 9000)),
        ("fax.png", lambda picture: picture.convert("1")),
        ("palette.png", lambda picture: picture.convert("P")),
    ],
)
def test_a_picture_may_be_stored_in_any_way(name, change, tmp_path):
    picture = change(drawn())
    picture.save(tmp_path / name, exif=picture.getexif())
    sketch = f2c.read_sketch(tmp_path / name)
    assert sketch.size == (800, 600)
    assert gap(sketch.strokes, BOX) < 4


def test_lines_run_straight_through_junctions_crossings_and_skips():
    lines = [[(100, 300), (700, 320)], [(250, 100), (500, 500)], [(600, 316), (600, 520)]]
    picture = drawn(lines, 5)
    ImageDraw.Draw(picture).rectangle([180, 280, 186, 330], 255)
    strokes = trace(picture).sketch.strokes
    assert len(strokes) == 3
    assert max(gap([stroke], [line]) for stroke, line in zip(strokes, lines, strict=True)) < 5


def test_a_small_polygon_in_a_broad_pen_keeps_its_corners():
    corners = (350, 375) + 60 * on_circle(np.linspace(0, 2 * np.pi, 6))
    strokes = trace(drawn([*BOX[:3], corners], 7)).sketch.strokes
    assert min(gap([stroke], [corners]) for stroke in strokes) < 4


def test_a_rim_stays_whole_where_a_cylinders_sides_leave_it():
    rim = (400, 200) + on_circle(np.linspace(0, 2 * np.pi, 81)) * (200, 80)
    rest = np.vstack([[600, 200], rim[:41] + np.array([0, 150]), [200, 200]])
    strokes = trace(drawn([rim, rest], 4)).sketch.strokes
    assert len(strokes) <= 4
    assert min(gap([stroke], [rim]) for stroke in strokes) < 4


def test_a_line_that_was_gone_over_is_one_stroke():
    again = [[(200, 250), (350, 244), (500, 250)], [(500, 500), (420, 505), (250, 505)]]
    strokes = trace(drawn(BOX + again, 2)).sketch.strokes
    assert sum(map(length, strokes)) == pytest.approx(sum(map(length, BOX)), rel=0.03)


def with_shading(draw):
    for step in range(6, 120, 6):
        draw.line([500 + step, 500 - step, 500 + step, 250 - step], 90, 2)


def with_notes(draw):
    draw.text((200, 560), "two of these, in steel", 0, font_size=20)
    draw.line([90, 0, 95, 600], 120, 2)  # a margin
    draw.line([720, 80, 740, 520], 0, 22)  # a pen


@pytest.mark.parametrize("add", [with_shading, with_notes])
def test_what_is_not_an_edge_is_left_out(add):
    picture = drawn()
    add(ImageDraw.Draw(picture))
    assert gap(trace(picture).sketch.strokes, BOX) < 12


def test_a_picture_that_is_trimmed_to_its_lines_keeps_them():
    strokes = trace(drawn([line * 2 - (399, 259) for line in BOX], size=(843, 743))).sketch.strokes
    assert gap([(stroke + np.array([399, 259])) / 2 for stroke in strokes], BOX) < 3


def test_two_parts_on_a_sheet_are_two_parts():
    lines = [line * 0.6 + (shift, 100) for line in BOX[:3] for shift in (-60, 360)]
    assert len(f2c.parse(trace(drawn(lines)).sketch).operations) == 2


def test_the_example_photo_becomes_its_part(tmp_path):
    assert main(["parse", str(EXAMPLE), "-q", "-o", str(tmp_path / "part.json")]) == 0
    assert same_shape(
        build(f2c.Program(PROGRAMS["bracket"])), build(f2c.read_program(tmp_path / "part.json"))
    )


def encoded(picture, kind="png"):
    file = io.BytesIO()
    picture.save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp"])
def test_a_damaged_picture_is_read_or_refused(kind, tmp_path):
    data, rng, refused = encoded(drawn().reduce(4), kind), np.random.default_rng(0), 0
    for place in (*range(0, 40, 8), *rng.integers(len(data), size=4)):
        (tmp_path / f"a.{kind}").write_bytes(data[:place] + rng.bytes(3) + data[place + 3 :])
        try:
            assert np.isfinite(np.concatenate(f2c.read_sketch(tmp_path / f"a.{kind}").strokes)).all()
        except f2c.Free2CADError:
            refused += 1
    assert refused


def noise(blur):
    grain = Image.fromarray(np.random.default_rng(0).integers(0, 256, (600, 800), np.uint8))
    return ImageOps.autocontrast(grain.filter(ImageFilter.GaussianBlur(blur)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("blank.png", lambda: encoded(drawn([])), "no line drawing"),
        ("dot.png", lambda: encoded(Image.new("L", (1, 1))), "no line drawing"),
        ("grain.png", lambda: encoded(noise(0)), "no line drawing"),
        ("clouds.png", lambda: encoded(noise(4)), "no line drawing"),
        ("huge.png", lambda: encoded(Image.new("1", (10_001, 10_000))), "100 megapixels"),
        ("half.jpg", lambda: encoded(drawn(), "jpeg")[:4000], "cut short"),
        ("words.png", lambda: b"not a picture", "not a JPEG"),
        ("phone.heic", lambda: b"\0\0\0\x18ftypheic" + bytes(40), "Export it as JPEG"),
        ("renamed.jpg", lambda: b"\0\0\0\x18ftypheic" + bytes(40), "HEIC"),
    ],
)
def test_refusals_name_their_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content())
    with pytest.raises(f2c.Free2CADError, match=message):
        f2c.read_sketch(tmp_path / name)
