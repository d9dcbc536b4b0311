"""Turns NumPy code into straight-line Python on floats, which is several times faster for a few numbers.

NumPy takes about a microsecond a call however small its arrays, and Python a hundredth of that for a sum of two floats.
So the function runs once on arrays of symbols, and each operation on a symbol is noted. Constants are folded, equal
terms are shared, and what no result needs is dropped.
"""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

FEW_ROWS, MAX_OPERATIONS = 8, 15_000
"""With a larger batch, or more operations, NumPy is the faster."""
NEGLIGIBLE = 1e-15
"""A smaller factor is a rounded zero, such as the cosine of a right angle."""
LONGEST_EXPRESSION = 200

_VARIABLE = re.compile(r"(?<![\w.'])(v\d+)\b( =(?!=)|)")
_FORMULAS = {
    **{name: name + "({0})" for name in ("sqrt", "exp", "log", "sin", "cos", "tanh")},
    **{"arc" + name: "a" + name + "({0})" for name in ("sin", "cos", "tan", "sinh")},
    "arctan2": "atan2({0}, {1})",
    "hypot": "hypot({0}, {1})",
    "add": "({0} + {1})",
    "subtract": "({0} - {1})",
    "multiply": "({0} * {1})",
    "divide": "({0} / {1})",
    "remainder": "({0} % {1})",
    "negative": "(-{0})",
    "absolute": "abs({0})",
    "square": "({0} * {0})",
    "minimum": "({0} if {0} < {1} else {1})",
    "maximum": "({0} if {0} > {1} else {1})",
    "clip": "({1} if {0} < {1} else {2} if {0} > {2} else {0})",
    "less": "({0} < {1})",
    "less_equal": "({0} <= {1})",
    "greater": "({0} > {1})",
    "greater_equal": "({0} >= {1})",
    "bitwise_and": "({0} & {1})",
    "bitwise_or": "({0} | {1})",
    "invert": "(not {0})",
    "logical_or": "(bool({0}) or bool({1}))",
    "where": "({1} if {0} else {2})",
}


class Unrolled:
    """Gives what `function` gives, to rounding, for arguments of the form that the first call had.

    Arguments and results are finite arrays, or tuples and dicts of them. An object of a class in `opened` is read by
    the attributes named there; any other must be the first call's own. **Whatever else the function reads is taken for
    a constant.** NumPy takes over for other forms, for code that branches on a value, and where floats would raise.
    The one branch that it takes for granted is `if np.count_nonzero(...)`, which may only skip needless work.
    """

    def __init__(self, function: Callable, opened: Mapping[type, Collection[str]] = {}) -> None:
        self._function, self._opened = function, opened
        self._code: Callable | None = None

    def __reduce__(self) -> tuple:
        return Unrolled, (self._function, self._opened)

    def __call__(self, *arguments: Any) -> Any:
        if self._code is None:
            self._code = self._unroll(arguments)
        try:
            return self._code(*arguments)
        except (ArithmeticError, AttributeError, KeyError, ValueError):
            return self._function(*arguments)

    def _unroll(self, arguments: tuple) -> Callable:
        program = _Program(self._opened)
        stand_ins = [program.argument(value, f"a{number}") for number, value in enumerate(arguments)]
        example = self._function(*arguments)
        try:
            return program.compiled(len(arguments), self._function(*stand_ins), example)
        except Exception as error:  # It has just run on numbers, so the symbols are the cause.
            logging.getLogger(__name__).debug("%s stays with NumPy: %s", self._function, error)
            return self._function


class _Symbol:
    """A number that is known only when the program runs."""

    __slots__ = ("formula", "operands", "program")

    def __init__(self, program: "_Program", formula: str, operands: tuple = ()) -> None:
        self.program, self.formula, self.operands = program, formula, operands

    def __bool__(self) -> bool:
        raise TypeError("it branches on a value")

    def __eq__(self, other: object) -> bool:
        return bool(self)

    __hash__ = object.__hash__


class _Program:
    def __init__(self, opened: Mapping[type, Collection[str]]) -> None:
        self.symbols: dict[tuple, _Symbol] = {}
        """Of the operations, in the order in which they can be computed."""
        self._opened = opened
        self._conditions = ["True"]
        self._inputs: dict[str, list[_Symbol]] = {}
        self._names = {**vars(math), "array": np.array}

    def argument(self, value: Any, path: str) -> Any:
        """What stands in for the value that the code finds at `path`."""
        if isinstance(value, np.ndarray):
            self._conditions.append(f"{path}.shape == {value.shape}")
            self._inputs[path] = [_Symbol(self, f"x{len(self._inputs)}_{number}") for number in range(value.size)]
            return np.array(self._inputs[path], dtype=object).reshape(value.shape).view(_Symbols)
        if isinstance(value, dict):
            self._conditions.append(f"len({path}) == {len(value)}")
            return {key: self.argument(each, f"{path}[{key!r}]") for key, each in value.items()}
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return type(value)(*(self.argument(getattr(value, name), f"{path}.{name}") for name in value._fields))
        if type(value) in self._opened:
            stand_in = object.__new__(type(value))
            for name in sorted(vars(value).keys() & self._opened[type(value)]):
                setattr(stand_in, name, self.argument(getattr(value, name), f"{path}.{name}"))
            return stand_in
        self._conditions.append(f"{path} is {self._named(value)}")
        return value

    def compiled(self, arguments: int, result: Any, example: Any) -> Callable:
        """A symbol that is used once stands where it is used, and the others get a line each."""
        wanted: list = []
        returned = self._result(result, example, wanted)
        uses = Counter(wanted)
        for symbol in reversed(self.symbols.values()):
            if symbol in uses:
                for operand, count in zip(symbol.operands, _mentions(symbol.formula), strict=False):
                    uses[operand] += count
        texts = {each: each.formula for row in self._inputs.values() for each in row}
        lines = [f"if not ({' and '.join(self._conditions)}): raise ValueError"]
        for path, row in self._inputs.items():
            if any(each in uses for each in row):
                lines.append(f"{', '.join(each.formula for each in row)}, = {path}.ravel().tolist()")
        for symbol in filter(uses.__contains__, self.symbols.values()):
            text = texts[symbol] = symbol.formula.format(*[texts.get(each, each) for each in symbol.operands])
            if uses[symbol] > 1 or len(text) > LONGEST_EXPRESSION:
                texts[symbol] = f"v{len(lines)}"
                lines.append(f"{texts[symbol]} = {text}")
        lines.append("return " + returned.format(*[texts.get(each, each) for each in wanted]))
        head = f"def code({', '.join(f'a{number}' for number in range(arguments))}):"
        exec("\n ".join([head, *_reusing_names(lines)]), self._names)
        return self._names["code"]

    def _result(self, value: Any, example: Any, wanted: list) -> str:
        """The expression that builds it like the example, with a gap for each number that it adds to `wanted`."""
        if isinstance(example, np.ndarray):
            wanted += np.ravel(value).tolist()
            flat = f"array(({'{}, ' * example.size}), {self._named(example.dtype)})"
            return flat if example.ndim == 1 else f"{flat}.reshape({example.shape})"
        if isinstance(example, dict):
            return "{{" + ", ".join(f"{k!r}: {self._result(value[k], example[k], wanted)}" for k in example) + "}}"
        if isinstance(example, tuple):
            parts = "".join(f"{self._result(*pair, wanted)}, " for pair in zip(value, example, strict=True))
            return f"({parts})" if type(example) is tuple else f"{self._named(type(example))}({parts})"
        raise TypeError(f"it gives a {type(example).__name__}")

    def _named(self, value: Any) -> str:
        self._names[name := f"c{len(self._names)}"] = value
        return name


def _reusing_names(lines: list[str]) -> list[str]:
    """A variable takes the name of one that is no longer needed. Python then reuses that float's memory too."""
    names: dict[str, str] = {}
    free: list[str] = []

    def renamed(found: re.Match) -> str:
        if found[1] not in names:
            names[found[1]] = free.pop() if free else found[1]
        if found[2]:  # Going backward, this is where its use ends.
            free.append(names[found[1]])
        return names[found[1]] + found[2]

    return [_VARIABLE.sub(renamed, line) for line in reversed(lines)][::-1]


@cache
def _mentions(formula: str) -> list[int]:
    return [formula.count(f"{{{number}}}") for number in range(3)]


def _operate(name: str, *operands: Any) -> Any:
    """One operation on symbols and numbers."""
    first, last = operands[0], operands[-1]
    if name in ("add", "multiply") and type(last) is not _Symbol:
        operands = first, last = last, first
    if type(first) is not _Symbol:
        if name == "multiply" and abs(first) < NEGLIGIBLE:
            return 0.0
        if (name, first) in (("add", 0), ("multiply", 1)):
            return last
    elif type(last) is not _Symbol and (name, last) in (("subtract", 0), ("divide", 1)):
        return first
    if (symbol := _any_symbol(operands)) is None:
        return getattr(np, name)(*operands).item()
    symbols, key = symbol.program.symbols, (name, *operands)
    if key not in symbols:
        if len(symbols) > MAX_OPERATIONS:
            raise TypeError("it is too long")
        # Python is quickest where both operands are floats.
        operands = tuple([float(each) if type(each) is int else each for each in operands])
        symbols[key] = _Symbol(symbol.program, _FORMULAS[name], operands)
    return symbols[key]


def _any_symbol(operands: tuple) -> _Symbol | None:
    for each in operands:
        if type(each) is _Symbol:
            return each
    return None


@cache
def _elementwise(name: str) -> np.ufunc:
    if name not in _FORMULAS:
        raise TypeError(f"it uses np.{name}")
    return np.frompyfunc(partial(_operate, name), sum(map(bool, _mentions(_FORMULAS[name]))), 1, identity=None)


class _Symbols(np.ndarray):
    """An array of symbols and numbers. NumPy itself indexes, reshapes and broadcasts it."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        first, last = inputs[0], inputs[-1]
        if out and not isinstance(out[0], _Symbols):
            raise TypeError("it writes to a plain array")
        if ufunc is np.vecdot and not (options or out):
            return (first * last).sum(axis=-1)
        if ufunc is np.matmul and not (options or out) and min(first.ndim, last.ndim) > 1:
            return (first[..., None] * last[..., None, :, :]).sum(axis=-2)
        options.pop("dtype", None)
        apply = getattr(_elementwise(ufunc.__name__), method)
        return _symbols(apply(*map(np.asarray, inputs), out=out and np.asarray(out[0]), **options))

    def __array_function__(self, function: Callable, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.count_nonzero:
            return 1
        if function is np.where:
            return _symbols(_elementwise("where")(*map(np.asarray, arguments)))
        if function is np.concatenate:
            options = options | {"dtype": object}
        return _symbols(super().__array_function__(function, types, arguments, options))

    def astype(self, dtype: Any, order: str = "K") -> Any:  # type: ignore[override]
        if np.dtype(dtype).kind != "f":
            raise TypeError(f"it converts to {np.dtype(dtype)}")
        return self.copy()


def _symbols(value: Any) -> Any:
    return value.view(_Symbols) if isinstance(value, np.ndarray) and value.dtype == object else value
