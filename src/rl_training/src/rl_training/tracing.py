"""Records plain NumPy code as an ONNX graph with a batch axis of any length, so that no formula is written twice.

A `Traced` stands in for an array. NumPy hands each operation on it to this module, which runs it on an example to learn
the result's shape, and notes the ONNX nodes that do the same. All numbers become float32. What cannot be recorded,
such as a branch on a value, raises a TypeError.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, partialmethod
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

OPSET = 18
BATCH = 1009
"""Rows of the examples. It is prime, so an axis holds the batch if its length is a multiple."""


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[tuple, onnx.TensorProto] = {}
        self._inputs: list[tuple[Traced, str]] = []

    def input(self, name: str, width: int, meaning: str) -> Any:
        """What stands in for a (batch, width) array."""
        self._inputs.append((traced := Traced(self, name, np.ones((BATCH, width))), meaning))
        return traced

    def needs(self, values: Iterable["Traced"]) -> set[str]:
        """The names of these values, and of all inputs, constants and results that they depend on."""
        needed = {value.name for value in values}
        for node in reversed(self._nodes):
            if node.name in needed:
                needed.update(node.input)
        return needed

    def model(self, title: str, outputs: Mapping[str, tuple[Any, str]]) -> onnx.ModelProto:
        """With only the nodes and inputs that the outputs need. Each output comes with its meaning."""
        needed = self.needs(value for value, _ in outputs.values())
        ends = [_node("Identity", [value.name], name) for name, (value, _) in outputs.items()]
        graph = helper.make_graph(
            [node for node in self._nodes if node.name in needed] + ends,
            title,
            [_port(x.name, x, meaning) for x, meaning in self._inputs if x.name in needed],
            [_port(name, *output) for name, output in outputs.items()],
            [constant for constant in self._constants.values() if constant.name in needed],
        )
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Gives the name of its result. An input is such a name, a `Traced` or a constant."""
        names = [each if isinstance(each, str) else self._name(each) for each in inputs]
        self._nodes.append(_node(operator, names, name := f"value_{len(self._nodes)}", **attributes))
        return name

    def numbers(self, value: Any) -> str:
        """Its name as float32."""
        if not isinstance(value, Traced):
            return self._name(np.asarray(value, dtype=np.float32))
        return self.node("Cast", value, to=onnx.TensorProto.FLOAT) if value.dtype == bool else value.name

    def _name(self, value: Any) -> str:
        if isinstance(value, Traced):
            return value.name
        array = np.asarray(value)
        if array.dtype == np.float32 and array.shape[:1] == (BATCH,) and (array == array[0]).all():  # np.ones(len(x))
            zeros = self._inputs[0][0][:, 0].reshape(-1, *[1] * (array.ndim - 1)) * 0
            return (zeros + array[:1]).name
        key = array.dtype, array.shape, array.tobytes()
        return self._constants.setdefault(key, numpy_helper.from_array(array, f"constant_{len(self._constants)}")).name


def _node(operator: str, inputs: Sequence[str], result: str, **attributes: Any) -> onnx.NodeProto:
    """It is named after its result: onnxruntime before 1.22 fails to optimise some graphs of unnamed nodes."""
    return helper.make_node(operator, inputs, [result], name=result, **attributes)


def _port(name: str, value: "Traced", meaning: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", *value.shape[1:]], meaning)


class Traced(NDArrayOperatorsMixin):
    def __init__(self, graph: Graph, name: str, example: np.ndarray) -> None:
        self.graph, self.name, self.example = graph, name, example
        self.shape, self.ndim, self.dtype = example.shape, example.ndim, example.dtype

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or options or (out and not isinstance(out[0], Traced)) or name not in _UFUNCS:
            raise TypeError(f"this use of np.{name} cannot be traced")
        result = _UFUNCS[name](*inputs)
        if out:
            out[0].name = result.name
        return result

    def __array_function__(self, function: Callable, types: Any, args: Any, options: Any) -> Any:
        if function.__name__ not in _FUNCTIONS:
            raise TypeError(f"np.{function.__name__} cannot be traced")
        return _FUNCTIONS[function.__name__](*args, **options)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("a conversion to a plain array cannot be traced")

    def __bool__(self) -> bool:
        raise TypeError("a branch on a value cannot be traced; np.where can")

    def __len__(self) -> int:
        return len(self.example)

    def __iter__(self) -> Iterator["Traced"]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> "Traced":
        example, parts = self.example[index], index if isinstance(index, tuple) else (index,)
        name, axis = self.name, 0
        for number, part in enumerate(parts):
            if part is None:
                name, axis = self.graph.node("Unsqueeze", name, [axis]), axis + 1
                continue
            later = sum(each is not None for each in parts[number + 1 :])
            taken = sum(each is not None for each in parts[:number])
            if part is ...:
                axis += self.ndim - taken - later
                continue
            size = self.shape[self.ndim - later - 1 if any(each is ... for each in parts[:number]) else taken]
            if not np.array_equal(chosen := np.arange(size)[part], np.arange(size)):
                if size == BATCH:
                    raise TypeError("a choice among the batch's rows cannot be traced")
                name = self.graph.node("Gather", name, chosen, axis=axis)
            axis += chosen.ndim
        return Traced(self.graph, name, example)

    def reshape(self, *shape: Any) -> "Traced":
        example = self.example.reshape(*shape)
        sizes = [size if size % BATCH else -1 for size in example.shape]
        return Traced(self.graph, self.graph.node("Reshape", self, sizes), example)

    def transpose(self, *axes: int) -> "Traced":
        order = [axis % self.ndim for axis in np.ravel(axes).tolist() or range(self.ndim)[::-1]]
        return Traced(self.graph, self.graph.node("Transpose", self, perm=order), self.example.transpose(order))

    def swapaxes(self, first: int, second: int) -> "Traced":
        order = list(range(self.ndim))
        order[first], order[second] = order[second], order[first]
        return self.transpose(*order)

    T = property(transpose)
    mT = property(lambda self: self.swapaxes(-1, -2))

    def astype(self, dtype: Any, order: str = "K") -> "Traced":
        if np.dtype(dtype).kind != "f":
            raise TypeError(f"a conversion to {np.dtype(dtype)} cannot be traced")
        return self * 1.0 if self.dtype == bool else self

    def _reduce(self, operator: str, axis: int | tuple[int, ...], keepdims: bool = False) -> "Traced":
        axes = np.ravel(axis) % self.ndim
        name = self.graph.node(operator, self.graph.numbers(self), axes, keepdims=keepdims)
        return Traced(self.graph, name, self.example.sum(axis, dtype=float, keepdims=keepdims))

    sum = partialmethod(_reduce, "ReduceSum")
    mean = partialmethod(_reduce, "ReduceMean")
    min = partialmethod(_reduce, "ReduceMin")
    max = partialmethod(_reduce, "ReduceMax")


def _apply(operator: str, function: Callable, *inputs: Any, flags: int = 0, **attributes: Any) -> Traced:
    """One node that does what `function` does. The first `flags` inputs are booleans, and the others numbers."""
    graph = next(each.graph for each in inputs if isinstance(each, Traced))
    with np.errstate(all="ignore"):
        example = function(*(each.example if isinstance(each, Traced) else each for each in inputs))
    name = graph.node(operator, *inputs[:flags], *map(graph.numbers, inputs[flags:]), **attributes)
    return Traced(graph, name, example if example.dtype == bool and flags != 1 else example.astype(float))


def _concatenate(arrays: Sequence[Any], axis: int = 0, dtype: Any = None) -> Traced:
    filled = [each for each in arrays if all(each.shape)]
    return _apply("Concat", lambda *examples: np.concatenate(examples, axis), *filled, axis=axis)


def _stack(arrays: Sequence[Any], axis: int = 0) -> Traced:
    index = (*[slice(None)] * (axis % (arrays[0].ndim + 1)), None)
    return _concatenate([each[index] for each in arrays], axis)


def _cross(a: Any, b: Any) -> Traced:
    second, third = (..., [1, 2, 0]), (..., [2, 0, 1])
    return a[second] * b[third] - a[third] * b[second]


def _arctan2(y: Any, x: Any) -> Any:
    return np.arctan(y / np.where(x == 0, 1e-30, x)) + np.where(x < 0, np.where(y < 0, -np.pi, np.pi), 0)


_ONE_NODE = {
    **{name: name.capitalize() for name in ("add", "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "floor", "sign")},
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "negative": "Neg",
    "absolute": "Abs",
    "arcsin": "Asin",
    "arccos": "Acos",
    "arctan": "Atan",
    "arcsinh": "Asinh",
    "minimum": "Min",
    "maximum": "Max",
    "matmul": "MatMul",
    "equal": "Equal",
    "less": "Less",
    "less_equal": "LessOrEqual",
    "greater": "Greater",
    "greater_equal": "GreaterOrEqual",
}
_LOGICAL = {"bitwise_and": "And", "bitwise_or": "Or", "invert": "Not"}
_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: partial(_apply, operator, getattr(np, name)) for name, operator in _ONE_NODE.items()},
    **{name: partial(_apply, operator, getattr(np, name), flags=2) for name, operator in _LOGICAL.items()},
    "square": lambda x: x * x,
    "hypot": lambda x, y: np.sqrt(x * x + y * y),
    "vecdot": lambda a, b: (a * b).sum(axis=-1),
    "remainder": lambda a, b: a - np.floor(a / b) * b,
    "arctan2": _arctan2,
    "expm1": lambda x: np.exp(x) - 1,
    "log1p": lambda x: np.log(x + 1),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-np.abs(a - b))),
    "ndtr": lambda x: (1 + _apply("Erf", np.tanh, x / np.sqrt(2))) / 2,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(Traced, name) for name in ("reshape", "transpose", "swapaxes", "sum", "mean", "min", "max")},
    "concatenate": _concatenate,
    "stack": _stack,
    "column_stack": lambda arrays: _concatenate([each.reshape(len(each), -1) for each in arrays], axis=1),
    "cross": _cross,
    "where": partial(_apply, "Where", np.where, flags=1),
    "clip": lambda x, low, high, out=None: np.minimum(np.maximum(x, low), high, out=out),
    "norm": lambda x, *, axis, keepdims=False: np.sqrt((x * x).sum(axis, keepdims)),
    "zeros_like": lambda x: x * 0,
    "count_nonzero": lambda _: 1,  # It guards work that most steps can skip. The graph always does that work.
}
