"""The everyday parts as they should come out, in millimetres, made without Free2CAD."""

from manifold3d import CrossSection, JoinType, Manifold

FACETS = 128


def block(x, y, z, bottom=0):
    return Manifold.cube((x, y, z)).translate((-x / 2, -y / 2, bottom))


def rod(diameter, bottom, top, x=0, y=0):
    return Manifold.cylinder(top - bottom, diameter / 2, -1, FACETS).translate((x, y, bottom))


def rounded(x, y, radius, bottom, top):
    inner = CrossSection.square((x - 2 * radius + 1e-6, y - 2 * radius + 1e-6), True)
    return inner.offset(radius, JoinType.Round, 2, FACETS).extrude(top - bottom).translate((0, 0, bottom))


def turned(points):
    return CrossSection([points]).revolve(FACETS)


def bracket(width, gauge):
    wall = 22.5 - gauge
    solid = block(width, 45, gauge) + block(width, gauge, 50).translate((0, 22.5 - gauge / 2, 0))
    fillet = block(3, 3, width).translate((1.5, 1.5, 0)) - rod(6, 0, width)
    solid += fillet.rotate((0, 90, 0)).translate((-width / 2, wall - 3, gauge + 3))
    holes = [rod(23, -30, 0), *(rod(3.4, -30, 0, x, y) for x in (-15.5, 15.5) for y in (-15.5, 15.5))]
    for hole in holes:
        solid -= hole.rotate((90, 0, 0)).translate((0, 0, 29))
    for side in (-1, 1):
        solid -= rounded(5.5, 18, 2.75, -1, 10).translate((side * (width / 2 - 9.75), -7.5, 0))
    return solid


def enclosure(x, y, z, wall):
    solid = rounded(x, y, 6, 0, z) - rounded(x - 2 * wall, y - 2 * wall, 6 - wall, wall, z + 1)
    for i, j in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        place = i * (x / 2 - wall - 8), j * (y / 2 - wall - 8)
        solid += rod(7, 0, wall + 5, *place) - rod(2.5, wall + 1, z, *place)
    return solid - rounded(4, 10, 2, x / 2 - wall - 1, x).rotate((0, 90, 0)).translate((0, 0, 9))


def flange(disc, gauge, hub, circle, count):
    top, radius = gauge + 15, hub / 2
    solid = rod(disc, 0, gauge)
    solid += turned([(0, 0), (radius, 0), (radius, top - 1.5), (radius - 1.5, top), (0, top)])
    ring = CrossSection.circle(4, FACETS).translate((radius + 4, gauge + 4)).revolve(FACETS)
    solid += rod(hub + 8, 0, gauge + 4) - ring
    bolt = rod(5.5, -1, gauge, circle / 2) + rod(10, gauge - 5, gauge + 1, circle / 2)
    for k in range(count):
        solid -= bolt.rotate((0, 0, 360 * k / count))
    return solid - rod(20, -1, top + 1)


PULLEY = [(0, 0), (25, 0), (25, 2), (19, 5), (19, 7), (25, 10), (25, 12), (10, 12), (10, 22), (0, 22)]


def pulley(bore):
    radius = bore / 2
    hollow = turned([(0, -1), (radius, -1), (radius, 21), (radius + 2, 23), (0, 23)])
    return turned(PULLEY) - hollow - rod(3.3, 0, 11).rotate((90, 0, 0)).translate((0, 0, 17))
