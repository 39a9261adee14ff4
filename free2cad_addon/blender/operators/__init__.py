"""The buttons. Each one checks that it applies, calls the modules that do the work, and reports."""

from . import drawing, files, parse, stack

CLASSES = (*parse.CLASSES, *drawing.CLASSES, *stack.CLASSES, *files.CLASSES)
