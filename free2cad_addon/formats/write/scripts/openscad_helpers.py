"""The modules and functions that an OpenSCAD file may need, as text. It gets only those that it calls."""

HELPERS = {
    "plane": """// A plane, by two of its axes, and its origin or its distance from the part's.
module plane(x, z, at = 0) {
    y = cross(z, x);
    origin = is_list(at) ? at : z * at;
    multmatrix([for (i = [0 : 2]) [x[i], y[i], z[i], origin[i]]]) children();
}""",
    "extrude": """// Upward, or downward if the depth is negative.
module extrude(depth)
    translate([0, 0, min(depth, 0) - $grow]) linear_extrude(abs(depth) + 2 * $grow)
        offset(delta = $grow) children();""",
    "revolve": """// About the plane's y axis.
module revolve(angle) {
    past = abs(angle) < 360 ? sign(angle) * 360 * $grow / through : 0;
    rotate([-90, 0, 0]) rotate(-past) rotate_extrude(angle = angle + 2 * past) intersection() {
        offset(delta = $grow) children();
        translate([0, -10 * through]) square(20 * through);
    }
}""",
    "tapered": """// Its sides lean in by an angle. The corners run anticlockwise.
module tapered(corners, depth, angle) {
    points = flattened(corners);
    n = len(points);
    mitres = [for (i = [0 : n - 1]) let(
        a = outward(points[i] - points[(i + n - 1) % n]), b = outward(points[(i + 1) % n] - points[i])
    ) (a + b) / (1 + a * b)];
    rings = [for (z = [min(depth, 0) - $grow, max(depth, 0) + $grow]) [for (i = [0 : n - 1])
        concat(points[i] + mitres[i] * ($grow - sign(depth) * z * tan(angle)), z)]];
    skin(rings, [[for (i = [0 : n - 1]) i]]);
}""",
    "skin": """// Joins rings of points, anticlockwise as seen from the last. `cap` has an end's faces.
module skin(rings, cap) {
    n = len(rings[0]);
    last = (len(rings) - 1) * n;
    polyhedron([for (ring = rings) each ring], [
        each cap,
        for (face = cap) [for (i = [len(face) - 1 : -1 : 0]) last + face[i]],
        for (k = [0 : n : last - n], i = [0 : n - 1]) let(a = k + i, b = k + (i + 1) % n)
            each [[a, a + n, b], [b, a + n, b + n]]
    ], convexity = 10);
}""",
    "outline": "module outline(corners) polygon(flattened(corners));",
    "flattened": """// Corners are [x, y] or [x, y, bulge]. As in DXF, a bulge of 1 leaves by half a circle.
function flattened(corners) = [for (i = [0 : len(corners) - 1])
    let(from = corners[i], to = corners[(i + 1) % len(corners)])
    if (norm([to.x - from.x, to.y - from.y]) > hair) each side([from.x, from.y], [to.x, to.y], from[2])];""",
    "side": """function side(from, to, bulge) = !bulge ? [from] : let(
    sweep = 4 * atan(bulge), steps = ceil(abs(sweep) / 360 * $fn - 0.001),
    centre = (from + to) / 2 + [from.y - to.y, to.x - from.x] * (1 - bulge * bulge) / (4 * bulge)
) [for (i = [0 : steps - 1]) centre + turned(from - centre, sweep * i / steps)];""",
    "box": """function box(width, height) =
    [for (corner = [[-1, -1], [1, -1], [1, 1], [-1, 1]]) [corner.x * width, corner.y * height] / 2];""",
    "slot": "function slot(width, height) = rounded(box(width, height), min(width, height) / 2);",
    "regular": """function regular(radius, sides) =
    [for (i = [0 : sides - 1]) turned([radius, 0], 360 * i / sides)];""",
    "rounded": """// Of a rectangle or a regular polygon.
function rounded(corners, radius) = let(n = len(corners), reach = radius * tan(180 / n))
    [for (i = [0 : n - 1]) let(at = corners[i]) each [
        concat(at + reach * unit(corners[(i + n - 1) % n] - at), tan(90 / n)),
        at + reach * unit(corners[(i + 1) % n] - at)
    ]];""",
    "placed": """function placed(corners, centre, angle = 0) =
    [for (at = corners) concat(centre + turned(at, angle), at[2] ? at[2] : 0)];""",
    "section": """// What a fillet or a chamfer adds or cuts at an edge, from where it meets the two faces.
// It reaches a margin past them. The first point sees all the others.
function section(contacts, bulge) = let(
    a = contacts[0], b = contacts[1], past_a = outward(a), past_b = -outward(b), $fn = blend_facets
) [
    margin * (past_a + past_b) / (1 + past_a * past_b), a + margin * past_a,
    for (point = concat(side(a, b, bulge), [b])) point + $grow * unit(a + b), b + margin * past_b
];""",
    "straight_edge": """// Planes with the normals `stops` end it. `x` is its section's x axis.
module straight_edge(ends, x, stops, points) {
    z = unit(ends[1] - ends[0]);
    rings = [for (end = [0, 1]) [for (point = points) let(arm = point.x * x + point.y * cross(z, x))
        ends[end] + arm - z * (arm * stops[end] + $grow) / (z * stops[end])]];
    skin(rings, fan(len(points)));
}""",
    "circular_edge": """module circular_edge(radius, angle, points) {
    past = angle < 360 ? 60 * $grow / radius : 0;
    rotate(-past) rotate_extrude(angle = angle + 2 * past)
        polygon([for (point = points) [max(radius + point.x, 0), point.y]]);
}""",
    "curved_edge": """// Each station has a point of the edge, one on each face, and a fillet's centre.
module curved_edge(stations) {
    last = len(stations) - 1;
    steps = stations[0][3] ? ceil(blend_facets / 4) : 1;
    // In two halves, since it may close on itself.
    for (half = [[0, floor(last / 2)], [floor(last / 2), last]]) skin([for (i = [half[0] : half[1]]) let(
        at = stations[i], a = at[1] - at[0], b = at[2] - at[0],
        first = cross(a, b) * (stations[min(i + 1, last)][0] - stations[max(i - 1, 0)][0]) > 0 ? 1 : 2,
        along = unit(cross(a, b)) * (3 - 2 * first), back = -2 * margin * unit(unit(a) + unit(b)),
        past = 10 * $grow * along * (i == half[0] ? -1 : i == half[1] ? 1 : 0)
    ) [
        at[0] + back + past, at[first] + back + past,
        for (k = [0 : steps]) let(point = at[first] + (at[3 - first] - at[first]) * k / steps)
            past + (at[3] ? at[3] + unit(point - at[3]) * norm(at[1] - at[3]) : point),
        at[3 - first] + back + past
    ]], fan(steps + 4));
}""",
    "corner": """// Where three edges leave along `ways`: a piece of a ball, or a chamfer's triangle.
module corner(at, ways, size, ball) {
    e = cross(ways[0], ways[1]) * ways[2] > 0 ? ways : [ways[1], ways[0], ways[2]];
    across = [for (i = [0 : 2]) cross(e[(i + 1) % 3], e[(i + 2) % 3])];
    centre = [for (i = [0 : 2]) 1 / (e[i] * unit(across[i]))] * e;
    n = ball ? ceil(blend_facets / 4) : 1;
    points = [for (row = [0 : n], k = [0 : row]) let(shares = [n - row, row - k, k])
        at + (size + $grow) * (ball
            ? centre - unit(shares * [for (normal = across) unit(normal)])
            : shares * [for (i = [0 : 2]) (e[(i + 1) % 3] + e[(i + 2) % 3]) / norm(across[i])])];
    first = [for (row = [0 : n + 1]) row * (row + 1) / 2];
    rim = [for (i = [0 : n - 1]) first[i], for (i = [0 : n - 1]) first[n] + i,
        for (i = [n : -1 : 1]) first[i] + i];
    polyhedron(concat(points, [at - margin * centre]), [
        for (row = [0 : n - 1], k = [0 : row]) let(a = first[row] + k, b = first[row + 1] + k)
            each [[a, b + 1, b], if (k < row) [a, a + 1, b + 1]],
        for (i = [0 : 3 * n - 1]) [rim[i], rim[(i + 1) % (3 * n)], len(points)]
    ], convexity = 10);
}""",
    "grid": """// Copies in columns and rows, counted from 1, without the original.
module grid(counts, steps, left_out = [])
    for (column = [1 : counts[0]], row = [1 : counts[1]])
        if (column + row > 2 && ![for (copy = left_out) if (copy == [column, row]) copy])
            translate([column - 1, row - 1] * steps) children();""",
    "ring": """// Copies about an axis, counted from 1, without the original. A whole turn spaces them evenly.
module ring(origin, axis, count, angle, left_out = [])
    for (k = [2 : 1 : count]) if (![for (copy = left_out) if (copy == k) copy])
        translate(origin) rotate((k - 1) * angle / (angle < 360 ? count - 1 : count), axis)
            translate(-origin) children();""",
    "reflect": """module reflect(normal, level = 0)
    translate(2 * level * normal) mirror(normal) children();""",
    "fan": "function fan(count) = [for (i = [1 : count - 2]) [0, i, i + 1]];",
    "turned": """function turned(point, angle) =
    [point.x, point.y] * cos(angle) + [-point.y, point.x] * sin(angle);""",
    "outward": "function outward(along) = unit([along.y, -along.x]);",
    "unit": "function unit(vector) = vector / norm(vector);",
}
