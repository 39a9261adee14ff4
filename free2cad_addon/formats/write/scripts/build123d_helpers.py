"""The functions that a build123d script may need, as text. It gets only those that it calls."""

HELPERS = {
    "extruded": '''def extruded(profile, plane, amount, taper=0):
    """The tolerance keeps flush faces flush, though numbers are rounded."""
    face, way = (plane * profile).face(), plane.z_dir * (1 if amount > 0 else -1)
    body = bd.extrude(face if face.normal_at().dot(way) > 0 else -face, abs(amount), taper=taper)
    ShapeFix_ShapeTolerance().SetTolerance(body.wrapped, tolerance)
    return body''',
    "outline": '''def outline(corners):
    """A face from (x, y) or (x, y, bulge). As in DXF, a bulge of 1 leaves by half a circle."""
    edges = []
    for (x, y, *bulge), (next_x, next_y, *_) in zip(corners, corners[1:] + corners[:1]):
        start, end = bd.Vector(x, y), bd.Vector(next_x, next_y)
        middle = (start + end + bd.Vector(next_y - y, x - next_x) * sum(bulge)) / 2
        if (end - start).length > tolerance:
            edges += (bd.ThreePointArc(start, middle, end) if any(bulge) else bd.Line(start, end)).edges()
    return bd.Face(bd.Wire(edges))''',
    "rounded_rectangle": """def rounded_rectangle(width, height, radius):
    if 2 * radius > min(width, height) - tolerance:
        return slot(width, height)
    return bd.RectangleRounded(width, height, radius) if radius else bd.Rectangle(width, height)""",
    "slot": '''def slot(width, height):
    """Its shorter sides are half circles."""
    if abs(width - height) < tolerance:
        return bd.Circle(width / 2)
    return bd.SlotOverall(max(width, height), min(width, height), rotation=90 * (height > width))''',
    "edges_at": '''def edges_at(solid, points):
    """The edge that is nearest to each point."""
    edges = solid.edges()
    return list({min(edges, key=point.distance_to): None for point in points})''',
    "grid": '''def grid(shapes, counts, steps, left_out=()):
    """Copies in columns and rows, counted from 1, without the original."""
    across, up = map(bd.Vector, steps)
    locations = [
        bd.Pos(across * column + up * row)
        for column in range(counts[0])
        for row in range(counts[1])
        if (column or row) and (column + 1, row + 1) not in left_out
    ]
    return [location * shape for location in locations for shape in shapes]''',
    "ring": '''def ring(shapes, axis, count, angle, left_out=()):
    """Copies about an axis, counted from 1, without the original. A whole turn spaces them evenly."""
    pitch = angle / (count if angle >= 360 else max(count - 1, 1))
    turns = [k * pitch for k in range(1, count) if k + 1 not in left_out]
    return [shape.rotate(axis, turn) for turn in turns for shape in shapes]''',
    "mirrored": '''def mirrored(shapes, *planes):
    """Copies in each plane and in each combination of them, without the original."""
    found = list(shapes)
    for plane in planes:
        found += [shape.mirror(plane) for shape in found]
    for shape in found[len(shapes):]:
        ShapeFix_ShapeTolerance().SetTolerance(shape.wrapped, tolerance)
    return found[len(shapes):]''',
}
