"""The buttons. Each one checks that it applies, calls the modules that do the work, and reports."""

from . import drawing, features, files, flat, formulas, on_model, parse, stack

MODULES = (parse, flat, drawing, features, stack, formulas, on_model, files)
CLASSES = tuple(each for module in MODULES for each in module.CLASSES)
