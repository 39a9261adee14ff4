"""The tolerances that the stages share. One that a single stage needs is at the top of its module.

Lengths are fractions of the drawing's diagonal, on the page and in the parser's frame alike. Costs and gains
are lengths of ink. The hand's own error is measured on each drawing, as `Ink.tolerance`, and whatever
compares a shape with the ink is a multiple of that.
"""

CELL = 0.02  # length: ink and edges are compared in pieces this long, and nothing shorter is a feature
TOUCHING = 0.012  # length: a steady hand cannot show a smaller gap
PROBE = 0.004  # length: how far off a face the solid is asked whether it is there
THINNEST = 1e-3  # length: the depth of a rim with nothing behind it
FLUSH = 1e-6  # length: what rounding leaves between faces that are one
LARGEST = 4.0  # length: nothing that fits the page is larger

PARALLEL = 1 - 1e-9  # cosine: two directions are the same but for rounding
ALIGNED = 0.999  # cosine: they are meant to be the same (2.6 degrees)
SMOOTH = 0.94  # cosine: two facets of one round face (20 degrees)
IN_LINE = 0.2  # sine: two drawn lines run the same way (12 degrees)
EDGE_ON = 0.1  # cosine with the line of sight: a plane shows too little of its profile

AGREES = 0.45  # agreement, from 0 to 1: a cell of ink has an edge, or a piece of edge has ink
MOSTLY = 0.6  # share of a curve: it is explained

SETTLED = 0.035  # cost: a reading with less left over needs no more work
NOTICEABLE = 0.012  # cost: a smaller change is the hand's noise
PROMISING = 0.1  # cost: a fit to the ink may win back this much
