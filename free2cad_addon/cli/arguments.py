"""What the user typed, checked and turned into jobs before any work starts."""

from __future__ import annotations

import glob
import math
import os
import re
import unicodedata
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from pathlib import Path

from .. import __version__
from ..errors import Free2CADError
from ..formats.files import ending_of
from ..formats.read import METRES, UP_AXES
from ..formats.write import DRAWING_ENDINGS, PART_ENDINGS
from ..formats.write.face_outline import SIDES
from .jobs import Job, draw_job, parse_job

EXIT_STATUS = "exit status: 0 if every result was written, 1 for bad input, 2 for bad usage"

PARSE_HELP = """\
outputs, by ending (CAD and mesh files are in millimetres):
  .step               a solid with true planes, cylinders, cones, spheres and tori
  .stl .obj .3mf      a closed mesh, for printing
  .py .scad           a build123d or OpenSCAD script, with named dimensions
  .dxf .svg           a flat face or a profile, at true size (by default the first
                      operation's profile in DXF, and the largest face in SVG)
  .json               the program, which this command and Blender read back
  .blend              the editable part
  .png                the strokes coloured by operation, beside the solid

examples:
  free2cad parse sketch.svg --size 80mm -o part.step -o check.png
  free2cad parse napkin.jpg -o part.step
  free2cad parse drawings/*.svg -o parts/ --format stl,png
  free2cad export part.json -o part.scad
  free2cad export part.json --face top -o laser.dxf
"""

DRAW_HELP = """\
outputs, by ending:
  .svg .png           the drawing
  .json               the strokes and their camera, which `free2cad parse` reads

examples:
  free2cad draw pulley.step --strokes 32 -o pulley.svg
  free2cad draw parts/*.stl --views 5 -o drawings/ --format png
"""


def parse_arguments(arguments: Sequence[str] | None) -> tuple[list[Job], int]:
    """The jobs, and how many to run at once."""
    parser = ArgumentParser(
        prog="free2cad",
        description="Turn freehand drawings into CAD solids, and solids into drawings.",
        epilog=f"`free2cad COMMAND --help` has the options and examples; {EXIT_STATUS}",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(names: list[str], purpose: str, epilog: str) -> ArgumentParser:
        return commands.add_parser(
            names[0],
            aliases=names[1:],
            help=purpose,
            description=purpose,
            epilog=f"{epilog}\n{EXIT_STATUS}",
            formatter_class=RawDescriptionHelpFormatter,
        )

    _add_parse(command(["parse", "export"], "turn drawings, or saved programs, into CAD files", PARSE_HELP))
    _add_draw(command(["draw"], "turn parts into freehand drawings", DRAW_HELP))
    options = parser.parse_args(arguments)
    complain = vars(options).pop("complain")
    try:
        return _jobs(options), options.jobs
    except Free2CADError as error:
        return complain(str(error))


def _add_parse(command: ArgumentParser) -> None:
    _add_files(command, "SKETCH", "a drawing (.svg, .json, .jpg, .png, .webp) or a program (.json)", "stl")
    command.set_defaults(work=parse_job, endings=(*PART_ENDINGS, ".blend"))
    add = command.add_argument
    add("--size", type=_length, help="scale the part's longest side to this: 80mm, 8cm, 0.5m or 3in")
    flat = command.add_mutually_exclusive_group().add_argument
    flat(
        "--face", type=str.lower, choices=SIDES, help="a DXF or SVG holds the largest flat face on this side"
    )
    flat("--operation", type=_number(int, 1), metavar="N", help="a DXF or SVG holds this operation's profile")
    add("--no-networks", dest="networks", action="store_false", help="search without the networks' guidance")
    add("--no-regularise", dest="regularise", action="store_false", help="keep sizes and angles as drawn")


def _add_draw(command: ArgumentParser) -> None:
    _add_files(command, "PART", "a part (.step, .stl, .obj) or a program (.json)", "svg")
    command.set_defaults(work=draw_job, endings=DRAWING_ENDINGS)
    add = command.add_argument
    add("--unit", type=str.lower, choices=METRES, default="mm", help="of an STL's or OBJ's numbers (mm)")
    add("--up", type=str.lower, choices=UP_AXES, default="z", help="the file's axis that points up (z)")
    add("--strokes", type=_number(int, 1), metavar="N", help="the most strokes to use (chosen from the part)")
    add(
        "--views",
        type=_number(int, 1, 26),
        default=1,
        metavar="N",
        help="the best N views: NAME-1, NAME-2...",
    )
    add("--hidden-lines", action="store_true", help="draw the edges behind the part too")
    add("--looseness", type=_number(float, 0, 1), default=0.3, metavar="X", help="0 ruler to 1 novice (0.3)")
    add("--seed", type=_number(int, 0), default=0, metavar="N", help="another seed gives another drawing")


def _add_files(command: ArgumentParser, name: str, meaning: str, ending: str) -> None:
    command.set_defaults(complain=command.error, default_format=ending)
    add = command.add_argument
    add("inputs", nargs="+", metavar=name, help=f"{meaning}; or several")
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="OUT",
        help="a file or a folder/; may be repeated",
    )
    add("--format", metavar="ENDINGS", help=f"what to write into a folder, with commas between ({ending})")
    add("--device", type=str.lower, choices=("auto", "gpu", "cpu"), default="auto", help="for the networks")
    add(
        "-j", "--jobs", type=_number(int, 1), default=_cores(), metavar="N", help="files at once (one a core)"
    )
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _number(kind: type, least: float, most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not least <= value <= most:
            raise ArgumentTypeError(
                f"must be {least} or more" if most == math.inf else f"must be {least} to {most}"
            )
        return value

    return number


def _length(text: str) -> float:
    """In metres. A bare number is millimetres, as in the files."""
    found = re.fullmatch(rf"(\d+\.?\d*|\.\d+) ?({'|'.join(METRES)})?", text.strip().lower())
    metres = float(found[1]) * METRES[found[2] or "mm"] if found else 0.0
    if not 1e-5 <= metres <= 1e4:
        raise ArgumentTypeError(f"{text!r} is not a length from 0.01mm to 10000m, such as 80mm, 2.5cm or 3in")
    return metres


def _jobs(options: Namespace) -> list[Job]:
    sources = list(dict.fromkeys(Path(name) for given in options.inputs for name in _expanded(given)))
    folders = [out for out in options.output if _is_folder(out, bool(options.format) or len(sources) > 1)]
    files = [Path(out) for out in options.output if out not in folders]
    if files and len(sources) > 1:
        raise Free2CADError(f"Several inputs cannot all go to {files[0]}. Give -o a folder, and --format.")
    if options.format and not folders:
        raise Free2CADError("--format needs -o with a folder. A file's ending picks its format.")
    if options.work is draw_job and not options.output:
        raise Free2CADError("Say where the drawing goes, such as -o drawing.svg.")
    endings = [ending.strip(". ") for ending in (options.format or options.default_format).split(",")]

    jobs, taken = [], {_identity(source): "is an input" for source in sources}
    for source in sources:
        named = [Path(folder, f"{source.stem}.{ending}") for folder in folders for ending in endings]
        jobs.append(Job(source, tuple(dict.fromkeys(files + named)), options))
        for target in jobs[-1].targets:
            ending_of(target, options.endings, "write")
            for path in jobs[-1].files_for(target):
                if (file := _identity(path)) in taken:
                    raise Free2CADError(
                        f"{path} {taken[file]}, and would be overwritten. Choose another name."
                    )
                taken[file] = f"is also the output for {source}"
    return jobs


def _identity(path: Path) -> tuple[str, int | None]:
    """Equal for two names of one file. Case and the encoding of accents don't count on many disks.

    Files that exist are told apart by their numbers; new ones that could turn out to be one count as one.
    """
    name = unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
    return name, os.stat(path).st_ino if os.path.exists(path) else None


def _is_folder(output: str, expected: bool) -> bool:
    return output.endswith(("/", os.sep)) or os.path.isdir(output) or (expected and not Path(output).suffix)


def _expanded(name: str) -> list[str]:
    """Windows' shells leave wildcards to the program."""
    return [name] if os.path.exists(name) else sorted(glob.glob(name)) or [name]
