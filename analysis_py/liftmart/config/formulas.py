"""A `formula`: a sum of metrics, each times a constant."""

import ast
import functools
import math
import re
from dataclasses import dataclass

MAX_LENGTH = 1000
_TOKEN = re.compile(
    r'\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.]))|(?P<name>\w+)|"(?P<quoted>(?:[^"]|"")+)"|(?P<sign>\S))'
)
_HOW = "Write it like revenue - 0.5 * refunds, with double quotes around a name that has spaces or signs"


@dataclass(frozen=True)
class Formula:
    weights: dict[str, float]  # by metric
    constant: float = 0

    def __add__(self, other: "Formula") -> "Formula":
        names = self.weights | other.weights
        weights = {name: self.weights.get(name, 0) + other.weights.get(name, 0) for name in names}
        return Formula(weights, self.constant + other.constant)

    def __mul__(self, factor: float) -> "Formula":
        weights = {name: weight * factor for name, weight in self.weights.items()}
        return Formula(weights, self.constant * factor)

    def __str__(self) -> str:
        """With no brackets, as macros/metrics/formulas.sql reads it."""
        terms = [(weight, _spelt(name)) for name, weight in self.weights.items()]
        text = ""
        for weight, name in terms + ([(self.constant, "")] if self.constant else []):
            size = "" if name and abs(weight) == 1 else str(abs(weight)).removesuffix(".0")
            text += f" {'-' if weight < 0 else '+'} {' * '.join(filter(None, [size, name]))}"
        return text.strip().removeprefix("+ ")


@functools.lru_cache(maxsize=1000)
def parse_formula(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a formula may be up to {MAX_LENGTH:,} characters long")
    operands, source = dict[str, Formula](), []
    for token in _TOKEN.finditer(text):
        if token["sign"]:
            source.append(token["sign"].replace("−", "-").replace("×", "*"))
            continue
        source.append(f"operand_{len(operands)}")
        operands[source[-1]] = (
            Formula({}, float(token["number"]))
            if token["number"]
            else Formula({token["name"] or token["quoted"].replace('""', '"'): 1})
        )
    try:
        if not set(source) <= {*operands, *"+-*/()"}:
            raise SyntaxError
        formula = _reduced(ast.parse(" ".join(source), mode="eval").body, operands)
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"{text!r} is not a sum of metrics. {_HOW}") from None
    if not formula.weights:
        raise ValueError(f"{text!r} names no metric. {_HOW}")
    if not all(abs(number) < 1e30 for number in (formula.constant, *formula.weights.values())):
        raise ValueError(f"{text!r} divides by 0, or has too large a number")
    return formula


def _reduced(node: ast.expr, operands: dict[str, Formula]) -> Formula:
    match node:
        case ast.Name():
            return operands[node.id]
        case ast.UnaryOp(op=ast.UAdd() | ast.USub()):
            return _reduced(node.operand, operands) * (-1 if isinstance(node.op, ast.USub) else 1)
        case ast.BinOp():
            return _combined(_reduced(node.left, operands), node.op, _reduced(node.right, operands))
    raise SyntaxError


def _combined(left: Formula, operator: ast.operator, right: Formula) -> Formula:
    match operator:
        case ast.Add():
            return left + right
        case ast.Sub():
            return left + right * -1
        case ast.Mult() if left.weights and right.weights:
            raise ValueError("a metric may be multiplied by a number, but not by another metric")
        case ast.Mult():
            return left * right.constant if left.weights else right * left.constant
        case ast.Div() if right.weights:
            raise ValueError(
                "a formula is worked out for each profile, so it can't divide by a metric. "
                "For a ratio, give numerator and denominator"
            )
        case ast.Div():
            return left * (1 / right.constant if right.constant else math.inf)
    raise SyntaxError


def _spelt(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'
