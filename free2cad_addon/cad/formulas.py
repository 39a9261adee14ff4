"""Formulas: + - * /, brackets, min, max, units, variables, and sizes such as `plate.width`."""

from __future__ import annotations

import ast
import keyword
import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from operator import add, mul, sub, truediv
from typing import NamedTuple

from ..errors import Free2CADError
from .parameters import Unit

MAX_LENGTH = 200
LENGTHS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "in": 0.0254, "ft": 0.3048}
ANGLES = {"deg": math.pi / 180, "rad": 1.0}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": truediv,
    "min": min,
    "max": max,
}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(  # "1/4 in" is a quarter of an inch, not one over four inches
    rf"(?<![\w.])(?:((?:\d+ +)?\d+/\d+|{_DECIMAL}) *({'|'.join(LENGTHS | ANGLES)})\b|({_DECIMAL})(?![\w.]))"
)
_POWERS: dict[Unit, tuple[int, int]] = {"length": (1, 0), "angle": (0, 1), "count": (0, 0)}
_NOUNS = {(1, 0): "a length", (0, 1): "an angle", (0, 0): "a plain number"}


class Number(NamedTuple):
    digits: str  # as typed
    unit: str = ""

    @property
    def value(self) -> float:
        """In metres or radians."""
        terms = (reduce(truediv, map(float, term.split("/"))) for term in self.digits.split())
        return float(sum(terms) * (LENGTHS | ANGLES).get(self.unit, 1.0))


class Name(NamedTuple):
    operation: str  # empty for a variable
    name: str

    def __str__(self) -> str:
        return f"{self.operation}.{self.name}" if self.operation else self.name


class Call(NamedTuple):
    function: str  # one of _ARITHMETIC; "-" with one argument negates
    arguments: tuple[Node, ...]


Node = Number | Name | Call
Leaf = Number | Name


def is_name(text: str) -> bool:
    taken = keyword.iskeyword(text) or text in LENGTHS | ANGLES | _ARITHMETIC
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", text)) and not taken


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise Free2CADError(f"The formula is too long; the limit is {MAX_LENGTH} characters.")
    numbers: list[Number] = []

    def set_aside(found: re.Match[str]) -> str:
        numbers.append(Number(found[1] or found[3], found[2] or ""))
        return f" __{len(numbers) - 1} "

    refusal = Free2CADError("A formula may hold numbers, units, names, + - * /, brackets, min and max.")

    def node(tree: ast.expr) -> Node:
        match tree:
            case ast.Name(name) if name.startswith("__"):
                return numbers[int(name[2:])]
            case ast.Name(name):
                return Name("", name)
            case ast.Attribute(ast.Name(operation), name) if not operation.startswith("__"):
                return Name(operation, name)
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                return Call(_SIGNS[type(sign)], (node(left), node(right)))
            case ast.UnaryOp(ast.USub(), operand):
                return Call("-", (node(operand),))
            case ast.UnaryOp(ast.UAdd(), operand):
                return node(operand)
            case ast.Call(ast.Name("min" | "max" as function), [_, _, *_] as arguments, []):
                return Call(function, tuple(map(node, arguments)))
        raise refusal

    source = _NUMBER.sub(set_aside, text.replace('"', " in").replace("°", " deg")).strip().removeprefix("=")
    if "__" in text or "#" in text or "'" in text:
        raise refusal
    try:
        return node(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError, MemoryError) as error:
        raise refusal from error


def value_of(node: Node, look_up: Callable[[Name], float]) -> float:
    try:
        value = _value(node, look_up)
    except ZeroDivisionError as error:
        raise Free2CADError("The formula divides by zero.") from error
    if not math.isfinite(value):
        raise Free2CADError("The formula's value is too large.")
    return value


def _value(node: Node, look_up: Callable[[Name], float]) -> float:
    if not isinstance(node, Call):
        return node.value if isinstance(node, Number) else look_up(node)
    values = [_value(each, look_up) for each in node.arguments]
    return float(reduce(_ARITHMETIC[node.function], values) if len(values) > 1 else -values[0])


def text_of(node: Node, leaf: Callable[[Leaf], str] | None = None) -> str:
    """With only the brackets that are needed. `leaf` spells numbers and names, for another language."""
    if not isinstance(node, Call):
        return leaf(node) if leaf else " ".join(node).strip() if isinstance(node, Number) else str(node)
    texts = [text_of(each, leaf) for each in node.arguments]
    if node.function in ("min", "max"):
        return f"{node.function}({', '.join(texts)})"
    for index, each in enumerate(node.arguments):
        last = index == len(texts) - 1
        if _rank(each) < _rank(node) + (last and node.function in "-/"):
            texts[index] = f"({texts[index]})"
    return f" {node.function} ".join(texts) if len(texts) > 1 else f"-{texts[0]}"


def _rank(node: Node) -> int:
    if not isinstance(node, Call) or node.function in ("min", "max"):
        return 4
    return 3 if len(node.arguments) == 1 else 2 if node.function in "*/" else 1


def names_in(node: Node) -> Iterator[Name]:
    if isinstance(node, Name):
        yield node
    for each in node.arguments if isinstance(node, Call) else ():
        yield from names_in(each)


def rewritten(node: Node, change: Callable[[Leaf], Node]) -> Node:
    if isinstance(node, Call):
        return Call(node.function, tuple(rewritten(each, change) for each in node.arguments))
    return change(node)


def scaled(node: Node, factor: float, digits: int = 15) -> Node:
    """With every length in it multiplied."""

    def change(leaf: Leaf) -> Node:
        if isinstance(leaf, Number) and leaf.unit in LENGTHS and factor != 1:
            return Number(f"{leaf.value / LENGTHS[leaf.unit] * factor:.{digits}g}", leaf.unit)
        return leaf

    return rewritten(node, change)


def with_units(node: Node, unit: Unit, unit_of: Callable[[Name], Unit], bare: tuple[str, str]) -> Node:
    """With `bare`, a unit of length and one of angle, written on each number that needs one."""

    def powers(each: Node) -> tuple[Node, tuple[int, int]]:
        if isinstance(each, Number):
            return each, (int(each.unit in LENGTHS), int(each.unit in ANGLES))
        if isinstance(each, Name):
            return each, _POWERS[unit_of(each)]
        nodes, found = zip(*map(powers, each.arguments), strict=True)
        if each.function in "*/":
            (a, b), (c, d), sign = *found, 1 if each.function == "*" else -1
            return Call(each.function, nodes), (a + sign * c, b + sign * d)
        wanted = max(found, key=any)
        return Call(each.function, tuple(map(given, nodes, found, [wanted] * len(nodes)))), wanted

    def given(each: Node, own: tuple[int, int], wanted: tuple[int, int]) -> Node:
        if own == wanted:
            return each
        if not any(own) and wanted in _NOUNS and (dressed := dress(each, bare[wanted[1]])):
            return dressed
        nouns = [_NOUNS.get(power, "an area or a ratio") for power in (own, wanted)]
        raise Free2CADError(f"In the formula, {text_of(each)} is {nouns[0]}, where {nouns[1]} is needed.")

    def dress(each: Node, name: str) -> Node | None:
        if not isinstance(each, Call):
            return Number(each.digits, name) if isinstance(each, Number) and not each.unit else None
        own, dressed = each.arguments, [dress(argument, name) for argument in each.arguments]
        if each.function == "*" and dressed[1]:
            return Call("*", (own[0], dressed[1]))
        if each.function in "*/":
            return dressed[0] and Call(each.function, (dressed[0], own[1]))
        return Call(each.function, tuple(filter(None, dressed))) if all(dressed) else None

    return given(*powers(node), _POWERS[unit])


def in_millimetres(metres: float) -> str:
    """For a message. `rescaled` can find it there."""
    return f"{metres / LENGTHS['mm']:.4g} mm"


def rescaled(message: str, spell: Callable[[float], str]) -> str:
    """A message with each of its lengths spelt another way."""
    return re.sub(rf"({_DECIMAL}) mm\b", lambda found: spell(float(found[1]) * LENGTHS["mm"]), message)
