"""The buttons. Each one checks that it applies, calls the modules that do the work, and reports."""

from . import drawing, features, files, flat, formulas, parse, stack

CLASSES = tuple(
    each for module in (parse, flat, drawing, features, stack, formulas, files) for each in module.CLASSES
)
