"""The arithmetic of a model file. It needs numpy alone.

Values are numbered: first the standardized inputs, then each step's result. A step names its arguments by number.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads scipy.spatial only once it is used
from scipy.special import expit, logit

Rows = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Linear:
    weights: tuple[float, ...]
    intercept: float
    kind: str = "linear"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x @ np.array(self.weights) + self.intercept


@dataclass(frozen=True)
class Above:
    cutoff: float
    kind: str = "above"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x[:, 0] > self.cutoff).astype(float)


@dataclass(frozen=True)
class MeanProbability:
    """The log odds of the mean probability, from arguments that are log odds."""

    kind: str = "mean_probability"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return logit(np.clip(expit(x).mean(axis=1), 1e-9, 1 - 1e-9))


@dataclass(frozen=True)
class RbfKernel:
    rows: Rows
    weights: tuple[float, ...]
    gamma: float
    intercept: float
    kind: str = "rbf"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        squares = scipy.spatial.distance.cdist(x, self.rows, "sqeuclidean")
        return np.exp(-self.gamma * squares) @ self.weights + self.intercept


@dataclass(frozen=True)
class Neighbours:
    """The share of the nearest rows that are positive."""

    rows: Rows
    positive: tuple[bool, ...]
    count: int
    kind: str = "neighbours"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        nearest = np.argsort(scipy.spatial.distance.cdist(x, self.rows), axis=1, kind="stable")[:, : self.count]
        return np.array(self.positive)[nearest].mean(axis=1)


@dataclass(frozen=True)
class Forest:
    """The mean over trees. A node sends a row `left` if its argument is at most `value`; a leaf's argument is -1.

    No recipe grows trees now, but stored models of `general` have them.
    """

    roots: tuple[int, ...]
    argument: tuple[int, ...]
    value: tuple[float, ...]
    left: tuple[int, ...]
    right: tuple[int, ...]
    kind: str = "forest"

    def __call__(self, x: np.ndarray) -> np.ndarray:
        argument, value, left, right = map(np.array, (self.argument, self.value, self.left, self.right))
        x = x.astype(np.float32)  # as the trees were grown
        nodes = np.tile(self.roots, (len(x), 1))
        while (inner := argument[nodes] >= 0).any():
            goes_left = np.take_along_axis(x, argument[nodes], axis=1) <= value[nodes]
            children = np.where(inner, np.where(goes_left, left[nodes], right[nodes]), nodes)
            if (children <= nodes)[inner].any():
                raise ValueError("a tree's node must come before its children")
            nodes = children
        return value[nodes].mean(axis=1)


Operation = Linear | Above | MeanProbability | RbfKernel | Neighbours | Forest


@dataclass(frozen=True)
class Step:
    operation: Operation
    arguments: tuple[int, ...]


def run(steps: Sequence[Step], inputs: np.ndarray) -> np.ndarray:
    """Run the steps, and return the inputs and every step's result, a column each."""
    values = np.column_stack([inputs, np.zeros((len(inputs), len(steps)))])
    for number, step in enumerate(steps, start=inputs.shape[1]):
        if not all(0 <= argument < number for argument in step.arguments):
            raise ValueError("a step can use only earlier values")
        values[:, number] = step.operation(values[:, list(step.arguments)])
    return values


@dataclass(frozen=True, eq=False)
class Node:
    """A step before it is numbered. Its arguments are columns or other nodes."""

    operation: Operation
    arguments: Sequence["str | Node"]


def linear(arguments: Sequence[str | Node], weights: Sequence[float] | np.ndarray, intercept: float = 0.0) -> Node:
    """Return a weighted sum. Arguments of weight 0 are left out, so that the model does not ask for them."""
    used = np.flatnonzero(weights).tolist()
    return Node(Linear(tuple(float(weights[at]) for at in used), float(intercept)), [arguments[at] for at in used])


def number_nodes(results: Sequence[Node]) -> tuple[list[str], list[Step], list[int]]:
    """The columns that these results need, the steps, and the results' numbers."""
    order: dict[str | Node, None] = {}

    def visit(node: str | Node) -> None:
        if node not in order:
            for argument in node.arguments if isinstance(node, Node) else ():
                visit(argument)
            order[node] = None

    for result in results:
        visit(result)
    columns = [each for each in order if isinstance(each, str)]
    nodes = [each for each in order if isinstance(each, Node)]
    numbers = {each: number for number, each in enumerate((*columns, *nodes))}
    steps = [Step(node.operation, tuple(numbers[each] for each in node.arguments)) for node in nodes]
    return columns, steps, [numbers[each] for each in results]
