"""What the two scripts share: the parameters at the top, and the shapes with their numbers as code."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ....cad import formulas
from ....cad.blends import Blend
from ....cad.evaluation import Result, work_out
from ....cad.formulas import Leaf, Name
from ....cad.parameters import split_name
from ....cad.program import Program
from ....cad.shapes import Shape
from ...files import MILLIMETRES
from ...finished import exact, finished
from ...table import one_line
from . import parameters
from .blend_nodes import may_differ
from .expressions import Expressions, number
from .nodes import RATIOS, BlendNodes, Describer, Node
from .nudging import Nudger
from .parameters import FACTORS, THROUGH, Names, Parameter

APPROXIMATE = "a change is followed only roughly"
DOUBTFUL = "a fillet or a chamfer runs into other features, and may fail or end another way"
WIDTH = 100  # of a line, where it can be broken


class Language(NamedTuple):
    name: str  # for messages
    words: Collection[str]  # that the script has its own use for
    comment: str
    ending: str  # of a statement
    trigonometry: str  # formats a function's name, and its angle in degrees
    blend_nodes: BlendNodes


class Section(NamedTuple):
    """One operation."""

    title: str  # safe inside a one-line comment
    prefix: str
    steps: list[Node]


@dataclass(frozen=True)
class Script:
    parameters: list[str]  # lines
    sections: list[Section]  # one for each operation; with no steps if it is left out
    names: Names
    size: float  # the part's diagonal
    through: str  # a length well beyond the part's
    tolerance: float  # well above the rounding of the numbers, and well below any dimension
    sizes: dict[str, Name]  # the variable or size that each parameter stands for


def script_of(program: Program, language: Language) -> Script:
    return _Writer(exact(finished(program), language.name), language).script()


class _Writer:
    def __init__(self, result: Result, language: Language) -> None:
        self.result, self.language, self.names = result, language, Names([THROUGH, *language.words])
        self.size = result.before(len(result.outcomes)).size()
        self.magnitude = math.floor(math.log10(self.size * MILLIMETRES))
        operations = result.program.operations
        self.titles = [each.name or each.default_name(not k) for k, each in enumerate(operations)]
        self.prefixes = parameters.prefixes_of(self.titles)
        self.variables = {Name("", each.name): self.names.new(each.name) for each in result.program.variables}
        self.formulas = parameters.formulas_of(result)
        self.named = {name for each in self.formulas.values() for name in formulas.names_in(each)}
        self.free: dict[Name, Parameter] = {}
        self.derived: dict[Name, Parameter] = {}  # named by a formula, though they follow from others
        self._choose_parameters()

        cuts, far = parameters.through_cuts(result.program), 10.0 ** (self.magnitude + 2)
        self.through = Parameter(THROUGH, tuple(cuts), "depth", "length", MILLIMETRES, far)
        plain = parameters.with_depth(parameters.without_formulas(result), cuts, far / MILLIMETRES)
        self.nudger = Nudger(work_out(plain), self._describe)
        nudged = [*self.free.values(), *[self.through][: len(cuts)]]
        self.expressions = Expressions(self.nudger, nudged, self.size * MILLIMETRES)
        for name, each in list(self.free.items()):  # what stands on a polygon's side cannot follow its count
            is_plain = name not in self.formulas and name not in self.named
            if is_plain and split_name(each.size)[0] == "sides" and self.expressions.inexact[each]:
                self.expressions.hold(self.free.pop(name))

    def _choose_parameters(self) -> None:
        result = self.result
        needed = {each.operation.id for each in result.outcomes if each.active_tools}
        for operation in reversed(result.program.operations):
            needed |= operation.refers_to() if operation.id in needed else set()
        for index, outcome in enumerate(result.outcomes):
            own = outcome.operation.id
            free = parameters.free_sizes(outcome, result.outcomes[0].operation.id) if own in needed else []
            for size in outcome.sizes:
                if size in free or Name(own, size) in self.named:
                    parameter = parameters.parameter_for(
                        result, index, size, self.prefixes[index], self.names
                    )
                    (self.free if size in free else self.derived)[Name(own, size)] = parameter

    def _describe(self, result: Result) -> Callable[[int], list[Node]]:
        describer = Describer(result, self.size, self.language.blend_nodes)

        def nodes_of(index: int) -> list[Node]:
            sizes = result.outcomes[index].sizes
            own = (each for each in self.derived.values() if index in each.operations and each.size in sizes)
            numbers = {each.name: np.array(sizes[each.size] * each.factor) for each in own}
            steps = describer.steps_of(index)
            # An edit that makes more shapes, or fewer, is not followed: this shows it up.
            tally = Node("tally", {"shapes": np.array(sum(1.0 for step in steps for _ in step.walk()))})
            return [*steps, Node("sizes", numbers, [tally])]

        return nodes_of

    def script(self) -> Script:
        for key, each in (pair for own in self.nudger.keys for pair in own.items()):
            decimals = (
                5 if key.name in ("angle", "taper") else 9 if key.name in RATIOS else 6 - self.magnitude
            )
            each.texts[key.name] = self.expressions.texts(key, decimals, self.language.trigonometry)
        rows = enumerate(zip(self.titles, self.prefixes, self.nudger.nodes, strict=True), 1)
        sections = [
            Section(f"{k}. {one_line(title)}", prefix, nodes[:-1]) for k, (title, prefix, nodes) in rows
        ]
        groups = {"Variables": self._variable_lines()}
        for index, section in enumerate(sections):
            groups[section.title] = self._size_lines(index)
        comment = self.language.comment
        lines = [line for title, own in groups.items() if own for line in ("", f"{comment} {title}", *own)]
        outcomes = enumerate(self.result.outcomes, 1)
        if doubtful := [
            k for k, each in outcomes if any(_is_doubtful(tool.shape) for tool in each.active_tools)
        ]:
            lines = ["", f"{comment} Check {_steps(doubtful)}: {DOUBTFUL}.", *lines]
        sizes = {name: size for size, name in self.variables.items()}
        sizes |= {each.name: size for size, each in self.free.items()}
        through, tolerance = number(self.through.value, 9), 10.0 ** (self.magnitude - 5)
        return Script(lines, sections, self.names, self.size * MILLIMETRES, through, tolerance, sizes)

    def _number(self, value: float, unit: str) -> str:
        return number(value, 6 - self.magnitude if unit == "length" else 6)

    def _variable_lines(self) -> list[str]:
        texts = {}
        for each in self.result.resolved.variables:
            name, value = Name("", each.name), self._number(each.value * FACTORS[each.unit], each.unit)
            texts[self.variables[name]] = self._code(self.formulas[name]) if name in self.formulas else value
        return [f"{name} = {texts[name]}{self.language.ending}" for name in _in_order(texts)]

    def _size_lines(self, index: int) -> list[str]:
        texts, notes = {}, {}
        for name, each in self.free.items():
            if index in each.operations:
                texts[each.name] = self._value_of(name, each)
                if keys := self.expressions.inexact[each]:
                    which = _steps(sorted({key.operation + 1 for key in keys}))
                    notes[each.name] = f"  {self.language.comment} {APPROXIMATE} in {which}"
        texts |= self.nudger.nodes[index][-1].texts
        return [f"{n} = {texts[n]}{self.language.ending}{notes.get(n, '')}" for n in _in_order(texts)]

    def _value_of(self, name: Name, parameter: Parameter) -> str:
        if name not in self.formulas:
            return self._number(parameter.value, parameter.unit)

        def as_stored(leaf: Leaf) -> formulas.Node:
            """An operation's own sizes that are not free count as they were made."""
            if not isinstance(leaf, Name) or leaf.operation != name.operation or leaf in self.free:
                return leaf
            value = self.result.program.operations[parameter.operations[0]].measured()[leaf.name]
            return formulas.Number(repr(value * FACTORS[parameters.unit_of(leaf.name)]))

        node = formulas.rewritten(self.formulas[name], as_stored)
        if parameter.factor != FACTORS[parameter.unit]:
            match node:
                case Name() if (
                    other := (self.free | self.derived).get(node)
                ) and other.factor == parameter.factor:
                    return other.name
            node = formulas.Call("/", (node, formulas.Number("2")))
        return f"round({self._code(node)})" if parameter.unit == "count" else self._code(node)

    def _code(self, node: formulas.Node) -> str:
        def in_script(leaf: Leaf) -> formulas.Node:
            if isinstance(leaf, formulas.Number):
                unit = "length" if leaf.unit in formulas.LENGTHS else "angle" if leaf.unit else "count"
                return formulas.Number(number(leaf.value * FACTORS[unit], 10))  # type: ignore[index]
            if leaf in self.variables:
                return Name("", self.variables[leaf])
            each = self.free.get(leaf) or self.derived[leaf]
            own = Name("", each.name)
            return (
                own if each.factor == FACTORS[each.unit] else formulas.Call("*", (formulas.Number("2"), own))
            )

        return formulas.text_of(formulas.rewritten(node, in_script))


def _is_doubtful(shape: Shape) -> bool:
    return isinstance(shape, Blend) and may_differ(shape)


def _steps(numbers: list[int]) -> str:
    return f"step{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _words(code: str) -> set[str]:
    return set(re.findall(r"(?<![.\w])\w+", code))


def _in_order(texts: dict[str, str]) -> list[str]:
    """As they come, but each after those that it uses."""
    found: dict[str, None] = {}

    def add(name: str) -> None:
        if name not in found:
            for other in sorted(_words(texts[name]) & texts.keys()):
                add(other)
            found[name] = None

    for name in texts:
        add(name)
    return list(found)


def helpers_for(lines: Iterable[str], helpers: dict[str, str], comment: str) -> list[str]:
    """Those that the code calls, and those that they call."""
    used: set[str] = set()
    code = "\n".join(lines)
    while (
        new := set(re.findall(r"(?<![.\w])(\w+)\(", re.sub(f"{comment}.*", "", code))) & helpers.keys() - used
    ):
        used |= new
        code = "\n".join(helpers[name] for name in new)
    return [text for name, text in helpers.items() if name in used]


def listed(items: Any, brackets: str = "[]") -> str:
    """Nested lists of code. One that is too long for a line has a line for each item."""
    if not isinstance(items, list | tuple):
        return str(items)
    texts = [listed(each, brackets[-2:]) for each in items]
    if len(line := ", ".join(texts)) <= WIDTH - 20 and "\n" not in line:
        return brackets[0] + line + brackets[1]
    return brackets[0] + "\n" + indented(",\n".join(texts)) + "\n" + brackets[1]


def call(function: str, *arguments: str) -> str:
    return function + listed([each for each in arguments if each], "()")


def indented(text: str) -> str:
    return textwrap.indent(text, "    ")


def is_zero(texts: Any) -> bool:
    return all(each == "0" for each in np.ravel(texts))


def negated(text: str) -> str:
    return f"-({text})" if re.search(r"^-| [-+] ", text) else f"-{text}"
