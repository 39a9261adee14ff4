import base64
import io
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

import free2cad_addon as f2c

SAMPLES = Path(__file__).parent / "samples"
PAGE = 'width="200" height="100"'
LINE = '<path d="M10 20L110 70"/>'


@pytest.fixture
def read(tmp_path):
    def read_text(body, page=PAGE, prolog="", encoding="utf-8"):
        text = (
            f'{prolog}<svg xmlns="http://www.w3.org/2000/svg"'
            f' xmlns:xlink="http://www.w3.org/1999/xlink" {page}>'
            f'<g stroke="black" fill="none">{body}</g></svg>'
        )
        (tmp_path / "drawing.svg").write_text(text, encoding)
        return f2c.read_sketch(tmp_path / "drawing.svg")

    return read_text


def gap(strokes, others):
    """The Hausdorff distance between two sets of strokes."""
    a, b = (shapely.MultiLineString([np.array(each) for each in lines]) for lines in (strokes, others))
    return shapely.hausdorff_distance(a, b, 0.1)


def ellipse(centre, axes, start=0.0, end=360.0):
    angles = np.radians(np.linspace(start, end, 100))
    return np.column_stack([np.cos(angles), np.sin(angles)]) @ axes + centre


T = np.linspace(0, 1, 100)[:, None]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<line x1="1" y1="2" x2="30" y2="40"/>', [[(1, 2), (30, 40)]]),
        ('<line x1="1in" y1="50%" x2="25.4mm" y2="0"/>', [[(96, 50), (96, 0)]]),
        ('<polyline points="1,2 30,40 50,2"/>', [[(1, 2), (30, 40), (50, 2)]]),
        ('<polygon points="1,2 30,40 50,2"/>', [[(1, 2), (30, 40), (50, 2), (1, 2)]]),
        ('<rect x="1" y="2" width="30" height="40"/>', [[(1, 2), (31, 2), (31, 42), (1, 42), (1, 2)]]),
        ('<circle cx="50" cy="40" r="30"/>', [ellipse((50, 40), np.diag([30, 30]))]),
        (
            '<ellipse rx="30" ry="20" transform="translate(90 50) skewX(45)"/>',
            [ellipse((90, 50), np.array([[30, 0], [20, 20]]))],
        ),
        ('<path d="M80 50A30 30 0 1 1 50 20"/>', [ellipse((50, 50), np.diag([30, 30]), 0, 270)]),
        ('<path d="M0 0Q50 100 100 0"/>', [np.hstack([100 * T, 200 * T * (1 - T)])]),
        ('<path d="M0 0C30 90 60 90 90 0"/>', [np.hstack([90 * T, 270 * T * (1 - T)])]),
        (
            '<path d="m1 2h10v10zm20.5.5-5-1"/>',
            [[(1, 2), (11, 2), (11, 12), (1, 2)], [(21.5, 2.5), (16.5, 1.5)]],
        ),
        (
            '<g transform="translate(100 5)"><g transform="rotate(90) scale(2)"><path d="M0 0h10"/></g></g>',
            [[(100, 5), (100, 25)]],
        ),
        ('<path d="M20 20h30" transform="rotate(90)" transform-origin="20 20"/>', [[(20, 20), (20, 50)]]),
        (
            '<svg x="50" width="50" height="50" viewBox="0 0 10 10"><path d="M2 2h5"/></svg>',
            [[(60, 10), (85, 10)]],
        ),
        (
            '<symbol id="s" viewBox="0 0 9 9"><path d="M1 1h7"/></symbol>'
            '<use href="#s" width="90" height="90"/>',
            [[(10, 10), (80, 10)]],
        ),
        ('<path/><path d="M5 5h90" stroke-dasharray="9 9"/>', [[(5, 5), (95, 5)]]),
        ('<path d="M5 5h90" stroke-width=".02"/>', [[(5, 5), (95, 5)]]),
        ('<path d="M5 5h90" stroke="white"/>', [[(5, 5), (95, 5)]]),
        ('<path d="M5 5h90v50z" fill="grey"/>', [[(5, 5), (95, 5), (95, 55), (5, 5)]]),
        (f'<symbol id="s">{LINE}</symbol><use xlink:href="#s" x="5"/>', [[(15, 20), (115, 70)]]),
    ],
)
def test_shapes_become_strokes(read, body, expected):
    strokes = read(body).strokes
    assert len(strokes) == len(expected)
    assert gap(strokes, expected) < 0.1


def test_units_and_view_box(read):
    sketch = read(LINE, 'width="2in" height="25.4mm" viewBox="10 20 100 50"')
    assert sketch.size == pytest.approx((192, 96))
    np.testing.assert_allclose(sketch.strokes[0], [(0, 0), (192, 96)], atol=1e-3)


@pytest.mark.parametrize(
    "unseen",
    [
        '<g style="display:none">{}</g>',
        '<g visibility="hidden">{}</g>',
        '<g stroke="none">{}</g>',
        '<g stroke-opacity="0">{}</g>',
        '<g opacity="0">{}</g>',
        '<g class="notes">{}</g><style>.notes path {{ display: none !important }}</style>',
        '<g transform="translate(0 500)">{}</g>',
        '{0}<g stroke="white" stroke-width="4" stroke-linecap="round">{0}</g>',
        '{}<rect width="100%" height="100%" stroke="none" fill="#ffd"/>',
        "<switch><g/>{}</switch>",
        "<defs>{}</defs>",
        "<marker>{}</marker>",
        "<mask>{}</mask>",
        '<rect width="100%" height="100%" stroke="none" fill="white"/>',
        '<image width="9" height="9" href="photo.png"/><text>M6</text>',
    ],
)
def test_what_is_not_a_visible_line_is_left_out(read, unseen):
    strokes = read(unseen.format('<path d="M10 70L110 20"/>') + LINE).strokes
    assert [stroke.tolist() for stroke in strokes] == [[[10, 20], [110, 70]]]


@pytest.mark.parametrize(
    "cut",
    [
        '<clipPath id="c"><rect width="60" height="100"/></clipPath><g clip-path="url(#c)">{}</g>',
        '<mask id="m"><rect width="60" height="100" fill="white" stroke="none"/></mask>'
        '<g mask="url(#m)">{}</g>',
        '{}<path d="M100 0v100" stroke="white" stroke-width="80"/>',
        '<svg width="60" height="100">{}</svg>',
    ],
)
def test_a_line_ends_where_it_stops_showing(read, cut):
    assert gap(read(cut.format(LINE)).strokes, [[(10, 20), (60, 45)]]) < 1


@pytest.mark.parametrize(
    "page", ['width="200" height="auto" viewBox="0 0 200 100"', 'width="12.5em" height="6.25em"']
)
def test_a_page_may_give_its_size_in_any_way(read, page):
    assert read(LINE, page).size == (200, 100)


def test_a_piece_for_each_step_in_pressure_is_one_stroke(read):
    ring = ellipse((100, 50), np.diag([40, 30]), 0, 300)
    steps = zip(ring, ring[1:], np.linspace(0.3, 1, 99), strict=False)
    body = "".join(f'<path opacity="{o}" d="M{a[0]} {a[1]}L{b[0]} {b[1]}"/>' for a, b, o in steps)
    strokes = read(body + '<path d="M10 10h50"/><path d="M60 10v50"/>').strokes
    assert len(strokes) == 3
    np.testing.assert_allclose(strokes[0], ring)


ACROSS = "".join(f"M0 {y}h200" for y in range(12, 100, 6))
DOWN = "".join(f"M{x} 0v100" for x in range(6, 200, 6))
SLANTED = "".join(f"M{x} 0l100 100" for x in range(-90, 200, 10))
DOTS = "".join(f"M{x} {y}h0" for x in range(6, 200, 6) for y in range(6, 100, 6))


@pytest.mark.parametrize("ruling", [ACROSS + "M20 0v100", ACROSS + DOWN, DOWN + SLANTED, DOTS])
def test_the_papers_ruling_is_left_out(read, ruling):
    paper = f'<path stroke="#9bd" stroke-width=".3" stroke-linecap="round" d="{ruling}"/>'
    strokes = read(f'{paper}{LINE}<path d="M30 24h90"/>').strokes
    assert [stroke.tolist() for stroke in strokes] == [[[10, 20], [110, 70]], [[30, 24], [120, 24]]]


def test_a_grille_that_fills_the_page_is_no_ruling(read):
    assert len(read(f'<path d="{ACROSS}M0 12v84M200 12v84"/>').strokes) == 17


def embedded(picture):
    file = io.BytesIO()
    picture.save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


@pytest.mark.parametrize(
    "shown",
    [
        '<image width="200" height="100" href="{}"/>',
        '<image width="200" height="100" xlink:href="{}"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="200" height="100" filter="url(#f)"/>',
    ],
)
def test_no_file_that_an_svg_names_is_opened(read, tmp_path, shown):
    white = Image.new("RGB", (200, 100), "white")
    white.save(tmp_path / "white.png")
    masked = '<mask id="m"><g stroke="none">{}</g></mask><path mask="url(#m)" d="M9 9l50 9"/>' + LINE
    assert len(read(masked.format(shown.format(tmp_path / "white.png"))).strokes) == 1
    if "filter" not in shown:  # the same picture lets the line through when it is in the file
        assert len(read(masked.format(shown.format(embedded(white)))).strokes) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_illustrators_entities_styles_and_encodings(read, encoding):
    prolog = f"""<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r
<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY ns_ai "urn:illustrator">]>"""
    body = """<style type="text/css">.st0{fill:none;stroke:#000000;stroke-miterlimit:10;}</style>
        <switch><foreignObject requiredExtensions="&ns_ai;"><i:pgfRef/></foreignObject>
        <g stroke="none" id="Größe"><path class="st0" d="M10,20l100,50"/></g></switch>"""
    sketch = read(body, 'xmlns:i="&ns_ai;" x="0px" y="0px" viewBox="0 0 200 100"', prolog, encoding)
    assert (sketch.size, sketch.strokes[0].tolist()) == ((200, 100), [[10, 20], [110, 70]])


@pytest.mark.parametrize("version", ["4.5", "5.3"])
def test_grease_pencils_outlines_give_the_strokes_that_its_lines_do(version):
    lines, outlines = (f2c.read_sketch(SAMPLES / f"blender-{version}-{k}.svg") for k in ("lines", "outlines"))
    assert len(lines.strokes) == len(outlines.strokes) == 3
    for line, outline in zip(lines.strokes, outlines.strokes, strict=True):
        assert gap([line], [outline]) < 2  # the pen is 1.25 wide


def test_excalidraws_pen_gives_its_path_though_the_outline_crosses_itself():
    strokes = f2c.read_sketch(SAMPLES / "excalidraw-pen.svg").strokes
    assert len(strokes) == 4
    assert max(gap([strokes[0]], [strokes[1]]), gap([strokes[2]], [strokes[3]])) < 6  # the pen is 8.5 wide


def test_a_drawing_saved_by_inkscape_parses():
    model = f2c.parse(f2c.read_sketch(SAMPLES / "inkscape.svg"))
    assert (len(model.operations), model.unexplained) == (3, ())


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    "path",
    [
        [(10, 10), (190, 90)],
        [(10, 90), (10, 10), (120, 10), (60, 60), (190, 90)],
        ellipse((100, 50), np.diag([80, 30]), 0, 330),
        ellipse((100, 50), np.diag([80, 30])),
    ],
)
def test_an_outlined_stroke_gives_its_centre_line(read, path, width):
    rings = shapely.get_rings(shapely.LineString(path).buffer(width / 2))
    data = "".join("M" + " ".join(f"{x},{y}" for x, y in ring.coords) + "Z" for ring in rings)
    (stroke,) = read(f'<path stroke="none" fill="#1e1e1e" d="{data}"/>').strokes
    assert gap([stroke], [path]) < max(width, 1.5)


WINDOWS = [[(21, 11), (179, 11), (179, 89), (21, 89), (21, 11)], [(100, 11), (100, 89)]]
OUTLINE = "M20 10H180V90H20ZM22 12H99V88H22ZM101 12H178V88H101Z"
MERGED = f'<path stroke="none" fill="black" fill-rule="evenodd" d="{OUTLINE}"/>'
MOVED = '<style>path { transform: translate(20, 10) }</style><path d="M1 1H159V79H1ZM80 1V79"/>'


@pytest.mark.parametrize("form", ["merged", "bitmap", "moved"])
def test_ink_that_is_no_line_of_the_files_is_traced(read, form):
    picture = Image.new("L", (1000, 500), 255)
    for line in WINDOWS:
        ImageDraw.Draw(picture).line([(5 * x, 5 * y) for x, y in line], 0, 5)
    bitmap = f'<image width="200" height="100" href="{embedded(picture)}"/>'
    sketch = read({"merged": MERGED, "bitmap": bitmap, "moved": MOVED}[form])
    assert gap([stroke * 200 / sketch.size[0] for stroke in sketch.strokes], WINDOWS) < 1.5


def entities(declarations):
    return {"prolog": f"<!DOCTYPE svg [{declarations}]>", "body": f"<title>&b;</title>{LINE}"}


DOUBLING = "".join(f'<g id="g{i + 1}"><use href="#g{i}"/><use href="#g{i}"/></g>' for i in range(40))
REFUSALS = [
    ({"body": '<image width="9" height="9" href="photo.png"/>'}, "only links to a bitmap"),
    ({"body": '<image width="9" height="9" href="data:image/png;base64,AAAA"/>'}, "damaged"),
    ({"body": '<circle r="30" stroke="none" fill="red"/>'}, "only filled shapes"),
    ({"body": ""}, "no visible lines"),
    ({"body": '<path d="M0 0L5'}, "not valid XML"),
    ({"body": '<path d="M0 0L5"/>'}, "malformed path"),
    ({"body": '<path d="M0 0L9 9LNaN 5"/>'}, "NaN"),
    ({"body": '<line x2="NaN" y2="9"/>'}, "x2 is not a number"),
    ({"body": '<path d="M0 0L1e999 5"/>'}, "infinite"),
    ({"body": LINE, "page": 'width="0" height="9"'}, "no width"),
    ({"body": "<g>" * 5000 + LINE + "</g>" * 5000}, "nested more than 100"),
    ({"body": '<g id="a"><use href="#a"/></g>'}, "refers to itself"),
    ({"body": f'<defs><g id="g0"/>{DOUBLING}</defs>'}, "too many elements"),
    ({"body": '<path d="' + "M1 1h9" * 20_001 + '"/>'}, "too many strokes"),
    ({"body": '<polyline points="' + "1,2 " * 2_000_001 + '"/>'}, "too many points"),
    (entities('<!ENTITY a "ha"><!ENTITY b "&a;&a;">'), "entities"),
    (entities('<!ENTITY b SYSTEM "notes.txt">'), "entities"),
]


@pytest.mark.parametrize(("parts", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_refusals_name_their_cause(read, parts, message):
    with pytest.raises(f2c.Free2CADError, match=message):
        read(**parts)


def test_strokes_go_out_and_come_back(plate_sketch, tmp_path):
    for ending in (".svg", ".json", ".png"):
        f2c.write_sketch(plate_sketch, tmp_path / f"drawing{ending}")
    from_svg, from_json = (f2c.read_sketch(tmp_path / f"drawing{ending}") for ending in (".svg", ".json"))
    assert from_svg.size == from_json.size == plate_sketch.size
    assert from_json.to_dict()["strokes"] == plate_sketch.to_dict()["strokes"]
    np.testing.assert_allclose(from_json.camera.matrix, plate_sketch.camera.matrix)
    assert gap(from_svg.strokes, plate_sketch.strokes) < 0.01
    grey = np.array(Image.open(tmp_path / "drawing.png").convert("L"))
    x, y = np.concatenate(plate_sketch.strokes).astype(int).T
    assert grey.shape == (600, 800)
    assert grey[y, x].max() < 160 < 245 < grey.mean()
