"""Whether a key is absent from a table that a Python script built itself, whatever its input."""

from __future__ import annotations

import ast
from typing import Any

from skillpulse_values import index_of, name_of, own_nodes

# A record with one of these may stand in for the usual result, which has other keys.
OF_A_FAILURE = {"error", "errors", "message", "success", "ok"}


def keys_of(node: Any) -> set[object] | None:
    """The keys of `{...}` or `dict(...)`; None where they are not all written out."""
    if isinstance(node, ast.Dict):
        written = [key.value for key in node.keys if isinstance(key, ast.Constant)]
        return set(written) if len(written) == len(node.keys) else None
    if isinstance(node, ast.Call) and name_of(node.func) == "dict" and not node.args:
        return None if any(word.arg is None for word in node.keywords) else {word.arg for word in node.keywords}
    return None


def added_keys() -> tuple[set[object], set[str]]:
    """The keys that the code adds to any table, and the names of the tables to which it adds computed keys."""
    keys: set[object] = set()
    open_tables = set()
    stores = [(node.value, index_of(node)) for node in own_nodes(ast.Subscript) if isinstance(node.ctx, ast.Store)]
    for call in own_nodes(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr in ("update", "setdefault", "pop"):
            keys |= {word.arg for word in call.keywords}
            stores += [(call.func.value, argument) for argument in call.args[:1]]
    for table, index in stores:
        written = {index.value} if isinstance(index, ast.Constant) else keys_of(index)
        keys |= written or set()
        if written is None:
            open_tables.add(name_of(table))
    return keys, open_tables


def is_never_in(table: dict[Any, Any], key: object, name: str) -> bool:
    """`name` is what the failing line calls the table."""
    present, (added, open_tables) = set(table), added_keys()
    displays = [(node, keys) for node in own_nodes(ast.Dict, ast.Call) for keys in [keys_of(node)] if keys]
    makers = [node for node, keys in displays if keys <= present <= keys | added]
    names = {name_of(target) for node in own_nodes(ast.Assign) if node.value in makers for target in node.targets}
    if not makers or key in added or (names | {name}) & open_tables:
        return False
    rivals = [(node, keys) for node, keys in displays if key in keys]
    if rivals and (len(present) < 3 or present & OF_A_FAILURE):
        return False
    # Another branch of the function that made the table may make one with the key.
    for function in own_nodes(ast.FunctionDef, ast.AsyncFunctionDef):
        results = [node.value for node in ast.walk(function) if isinstance(node, (ast.Return, ast.Assign))]
        if any(maker in results for maker in makers) and any(rival in results for rival, _ in rivals):
            return False
    # A comprehension gives every item the same keys.
    if all(maker in [node.elt for node in own_nodes(ast.ListComp)] for maker in makers):
        return True
    return all(2 * len(keys & present) < min(len(keys), len(present)) for _, keys in rivals)
