"""The values at a failing line of Python, and which came from the script's input. None of its code is run."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from skillpulse_observer import absolute, seen, short

UNKNOWN = object()
MOST_VALUES = 50_000
trees: dict[str, ast.AST] = {}


def tree_of(file: str) -> ast.AST:
    if file not in trees:
        with open(absolute(file), "rb") as source:
            trees[file] = ast.parse(source.read())
    return trees[file]


def own_nodes(*kinds: type) -> Iterator[Any]:
    """The nodes of these kinds in all of the skill's code that has run."""
    for file in seen.lines:
        if os.path.isfile(file):
            yield from (node for node in ast.walk(tree_of(file)) if isinstance(node, kinds))


def failing_nodes(frame: FrameType, line: int, instruction: int) -> list[ast.AST]:
    """The expression that failed. Before Python 3.11 only its line is known."""
    nodes: list[Any] = [node for node in ast.walk(tree_of(frame.f_code.co_filename)) if hasattr(node, "lineno")]
    if sys.version_info >= (3, 11):
        span = list(frame.f_code.co_positions())[instruction // 2]
        exact = [node for node in nodes if (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset) == span]
        if exact and isinstance(exact[-1], ast.expr):
            return [exact[-1]]
    return [node for node in nodes if isinstance(node, ast.expr) and node.lineno == line]


def value_of(node: ast.AST, frame: FrameType) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        scopes = (frame.f_locals, frame.f_globals, vars(builtins))
        return next((scope[node.id] for scope in scopes if node.id in scope), UNKNOWN)
    if isinstance(node, ast.Attribute):
        return getattr(value_of(node.value, frame), "__dict__", {}).get(node.attr, UNKNOWN)
    if isinstance(node, ast.Subscript):
        return item_of(value_of(node.value, frame), value_of(index_of(node), frame))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get" and node.args:
        return item_of(value_of(node.func.value, frame), value_of(node.args[0], frame))
    return UNKNOWN


def index_of(node: ast.Subscript) -> ast.AST:
    # Python 3.8 wraps it in a node of its own.
    return getattr(node.slice, "value", node.slice) if type(node.slice).__name__ == "Index" else node.slice


def item_of(container: Any, index: Any) -> Any:
    if isinstance(container, dict) and isinstance(index, (str, int)):
        return dict.get(container, index, UNKNOWN)
    if isinstance(container, (list, tuple)) and isinstance(index, int) and -len(container) <= index < len(container):
        return container[index]
    return UNKNOWN


def parts_of(value: object) -> Iterator[tuple[list[str], object]]:
    """A parsed document and all that is in it, keys too, each with its place."""
    pending: list[tuple[list[str], object]] = [([], value)]
    for place, part in pending:
        yield place, part
        if len(pending) > MOST_VALUES:
            continue
        if isinstance(part, dict):
            pending += [([*place, str(key)], item) for key, item in part.items()] + [(place, key) for key in part]
        elif isinstance(part, list):
            pending += [([*place, "[]"], item) for item in part]


def origin_of(value: object) -> dict[str, object] | None:
    """The input and the place in it that hold this value, a copy of it, or the text that it is a letter of."""
    parts = [(text, place, part) for text, document in seen.parsed[-200:] for place, part in parts_of(document)]
    is_letter = isinstance(value, str) and len(value) == 1
    tests: tuple[Callable[[object], bool], ...] = (
        lambda part: part is value,
        lambda part: type(part) is type(value) and isinstance(part, (dict, list, str)) and part == value,
        lambda part: is_letter and isinstance(part, str) and str(value) in part,
    )
    for test in tests:
        for text, place, part in parts:
            if test(part):
                return {"input": source_of(text), "place": place}
    return None


def source_of(text: str) -> dict[str, object]:
    """Where a text that was parsed came from. An empty one was read from a stream."""
    start = text.strip()[:200]
    if start and start in [argument.strip()[:200] for argument in sys.argv]:
        return {"kind": "argument", "value": text}
    for words, output in reversed(seen.outputs):
        if start in output if start else not seen.read:
            return {"kind": "program", "name": os.path.basename(words[0])}
    for path in reversed(seen.read):
        with open(path, errors="replace", encoding="utf-8") as file:
            if start in file.read(1 << 20):
                return {"kind": "file", "path": short(path)}
    return {"kind": "reply", "url": seen.urls[-1]} if seen.urls else {"kind": "stdin"}


def is_fallback(value: object) -> bool:
    """Whether the code may have put this value where an input had none."""
    if isinstance(value, (list, dict, str, tuple, set)) and not value:
        return True
    defaults = [call.args[1] for call in own_nodes(ast.Call) if name_of(call.func) == "get" and len(call.args) > 1]
    defaults += [either.values[-1] for either in own_nodes(ast.BoolOp)]
    constants = [node.value for node in defaults if isinstance(node, ast.Constant)]
    return any(type(constant) is type(value) and constant == value for constant in constants)


def name_of(node: ast.AST | None) -> str:
    """The last name of `a` or `a.b`."""
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))
