"""Tells of a Python error whether the script's own code made it, or an input did. If neither shows, it is silent."""

from __future__ import annotations

import ast
import builtins
import os
import re
import sys
from types import FrameType, ModuleType
from typing import Any

from skillpulse_observer import STANDARD, is_own, seen
from skillpulse_tables import is_never_in
from skillpulse_values import (
    UNKNOWN,
    failing_nodes,
    index_of,
    is_fallback,
    name_of,
    origin_of,
    own_nodes,
    parts_of,
    source_of,
    tree_of,
    value_of,
)

OWN: dict[str, object] = {"is_own": True}
DATA = (str, int, float, bool, list, dict)
KINDS = {dict: "object", str: "text", list: "list"}
WRONG_CALL = (
    r"unexpected keyword|required (positional|keyword-only)|positional arguments? but|multiple values for"
    r"|takes (no|exactly|at)|expected (at most |at least )?\d+ arguments?"
)
# How many values the items or the results of these calls have.
SIZES = {"walk": 3, "items": 2, "enumerate": 2, "splitext": 2, "partition": 3, "rpartition": 3, "divmod": 2}


def explain(error: Exception, site: tuple[FrameType, int, int], is_raised_here: bool) -> dict[str, object]:
    frame, line, _ = site
    facts: dict[str, object] = {"is_expected": is_expected(error, frame)}
    statements = [node for node in ast.walk(tree_of(frame.f_code.co_filename)) if getattr(node, "lineno", 0) == line]
    if is_raised_here and any(isinstance(node, (ast.Raise, ast.Assert)) for node in statements):
        return {**facts, "is_deliberate": True}
    if hasattr(error, "doc"):
        return {**facts, "lack": {"kind": "content", "input": source_of(error.doc), "format": "json"}}
    message = str(error)
    if re.match("could not convert|invalid literal", message):
        # A script that survives this may hold text where another input gives a number.
        seen.has_untracked_input = True
    if "is not JSON serializable" in message:
        # YAML and TOML have dates of their own.
        kinds = {type(part).__name__ for _, document in seen.parsed[-200:] for _, part in parts_of(document)}
        return {**facts, **({} if "type date" in message and kinds & {"date", "datetime"} else OWN)}
    if not is_raised_here:
        return facts
    failure = Failure(error, frame, failing_nodes(*site), statements)
    explainers = (
        (NameError, failure.unknown_name),
        (KeyError, failure.missing_key),
        (IndexError, failure.missing_item),
        (AttributeError, failure.missing_attribute),
        (ValueError, failure.wrong_value),
        (TypeError, failure.wrong_type),
    )
    return {**facts, **next((explainer() for kind, explainer in explainers if isinstance(error, kind)), {})}


def is_expected(error: Exception, frame: FrameType | None) -> bool:
    """Whether the clause that will catch the error names its kind, as opposed to catching everything."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    while frame is not None:
        file, line = frame.f_code.co_filename, frame.f_lineno
        tries = [node for node in ast.walk(tree_of(file)) if isinstance(node, ast.Try)] if is_own(file) else []
        for block in reversed(tries):
            if block.body[0].lineno <= line <= (block.body[-1].end_lineno or 0):
                for clause in block.handlers:
                    named = {name_of(node) for node in ast.walk(clause.type)} if clause.type else {"Exception"}
                    if named & kinds:
                        return bool(named & kinds - {"Exception", "BaseException"})
        frame = frame.f_back
    return False


def home_of(thing: object) -> str:
    """Where a module, a class or a function is from: "own", "standard", or a package's import name."""
    name = thing.__name__ if isinstance(thing, ModuleType) else str(getattr(thing, "__module__", "") or "builtins")
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None or (file.startswith(STANDARD) and "site-packages" not in file):
        return "standard"
    return "own" if is_own(file) else name.split(".")[0]


def from_input(value: object, lack: dict[str, object]) -> dict[str, object]:
    origin = origin_of(value)
    return {"lack": {**lack, **origin}} if origin else {}


def may_follow_input(value: object) -> bool:
    """Whether another input could have put a value of another type here."""
    has_input = bool(seen.parsed) and isinstance(value, DATA)
    is_scalar = isinstance(value, (str, int, float))
    return value is None or (is_scalar and seen.has_untracked_input) or (has_input and is_fallback(value))


class Failure:
    def __init__(self, error: Exception, frame: FrameType, nodes: list[ast.AST], statements: list[ast.AST]) -> None:
        self.error, self.message, self.frame, self.statements = error, str(error), frame, statements
        self.nodes: list[Any] = [inner for node in nodes for inner in ast.walk(node)]

    def subscripts(self) -> list[tuple[ast.Subscript, Any, Any]]:
        """Each `container[index]` that cannot be read, with the two values."""
        found = [node for node in self.nodes if isinstance(node, ast.Subscript)]
        found = [node for node in found if value_of(node, self.frame) is UNKNOWN]
        return [(node, value_of(node.value, self.frame), value_of(index_of(node), self.frame)) for node in found]

    def unknown_name(self) -> dict[str, object]:
        name = self.message.split("'")[1]
        nodes: list[Any] = list(ast.walk(tree_of(self.frame.f_code.co_filename)))
        # A name that only some paths bind may be bound on the path that a real input takes.
        branches = [node for node in nodes if isinstance(node, (ast.If, ast.Try, ast.For, ast.While, ast.Global))]
        scope = self.frame.f_code.co_varnames + self.frame.f_code.co_cellvars + self.frame.f_code.co_freevars
        at_top = [node for node in nodes[0].body if node in branches]
        inner = [node for branch in (branches if name in scope else at_top) for node in ast.walk(branch)]
        stored = {node.id for node in inner if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        stored |= {(node.asname or node.name).split(".")[0] for node in inner if isinstance(node, ast.alias)}
        stored |= {known for node in branches if isinstance(node, ast.Global) for known in node.names}
        return {} if name in stored else OWN

    def missing_key(self) -> dict[str, object]:
        key = self.error.args[0]
        for node, table, index in self.subscripts():
            if isinstance(table, dict) and index == key:
                lack = from_input(table, {"kind": "key", "key": str(key)})
                if not isinstance(index_of(node), ast.Constant):
                    return lack or from_input(key, {"kind": "choice", "among": [str(known) for known in table][:20]})
                return lack or (OWN if is_never_in(table, key, name_of(node.value)) else {})
        return {}

    def missing_item(self) -> dict[str, object]:
        if "no such group" in self.message or self.message.startswith("Replacement index"):
            return OWN
        for node, items, index in self.subscripts():
            if isinstance(items, (list, tuple)) and isinstance(index_of(node), ast.Constant):
                lack = from_input(items, {"kind": "type", "wanted": "list"})
                return lack or (OWN if has_fixed_size(items, index) else {})
        return {}

    def missing_attribute(self) -> dict[str, object]:
        name = (re.findall(r"attribute '(\w+)'", self.message) or [""])[0]
        owners = [value_of(node.value, self.frame) for node in self.nodes if getattr(node, "attr", None) == name]
        owner = getattr(self.error, "obj", owners[0] if owners else UNKNOWN)
        if owner is UNKNOWN or owner is None:
            return {}
        if isinstance(owner, DATA):
            wanted = next((word for kind, word in KINDS.items() if hasattr(kind, name)), None)
            lack = from_input(owner, {"kind": "type", "wanted": wanted})
            if lack or may_follow_input(owner):
                return lack
        kind = owner if isinstance(owner, (type, ModuleType)) else type(owner)
        home = home_of(kind)
        if home not in ("own", "standard"):
            return {"package": home}
        return {} if may_be_set(kind, name) else {**OWN, "is_of_standard_library": home == "standard"}

    def wrong_value(self) -> dict[str, object]:
        if "values to unpack" in self.message:
            return OWN if any(unpacks_wrongly(statement) for statement in self.statements) else {}
        if re.match("Invalid format specifier|Single '.' encountered", self.message):
            return OWN
        if self.message.startswith("Unknown format code"):
            return self.wrong_type()
        texts = [value_of(node, self.frame) for node in self.nodes]
        quoted = [text for text in texts if isinstance(text, str) and self.message.endswith(repr(text))]
        return from_input(quoted[0], {"kind": "type", "wanted": "number"}) if quoted else {}

    def wrong_call(self) -> dict[str, object]:
        calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        for keyword in [keyword for call in calls for keyword in call.keywords if keyword.arg is None]:
            key = re.findall(r"required .*?'(\w+)'", self.message)
            return from_input(value_of(keyword.value, self.frame), {"kind": "key", "key": key[0]}) if key else {}
        if any(isinstance(node, ast.Starred) for node in self.nodes):
            return {}
        callee = value_of(calls[0].func, self.frame) if calls else UNKNOWN
        if callee is UNKNOWN and calls and isinstance(calls[0].func, ast.Attribute):
            callee = type(value_of(calls[0].func.value, self.frame))
        home = home_of(callee)
        is_package = home not in ("own", "standard")
        return {**OWN, "package": home if is_package else None, "is_of_standard_library": home == "standard"}

    def wrong_type(self) -> dict[str, object]:
        if re.search(WRONG_CALL, self.message):
            return self.wrong_call()
        if "NoneType" in self.message:
            return {}
        named = set(re.findall(r"\w+", self.message.replace("string", "str")))
        operands = [node for node in self.nodes if not isinstance(node, ast.Constant)]
        values = [value_of(node, self.frame) for node in operands]
        # `sum` and `join` fail on what is in a list; a subscript fails on the list itself.
        looks_inside = any(isinstance(node, ast.Call) and name_of(node.func) != "get" for node in self.nodes[:1])
        if looks_inside:
            values += [part for value in list(values) for _, part in list(parts_of(value))[:200]]
        involved = [value for value in values if type(value).__name__ in named]
        for value in involved:
            lack = from_input(value, {"kind": "type", "wanted": self.wanted(value)})
            if lack:
                return lack
        if "indices must be" in self.message and any(is_rebound(node.value) for node, _, _ in self.subscripts()):
            return {}
        hidden = [node for node in self.nodes[1:] if isinstance(node, (ast.Call, ast.GeneratorExp))]
        hidden = [node for node in hidden if name_of(getattr(node, "func", None)) not in vars(builtins)]
        is_hidden = any(value_of(node, self.frame) is UNKNOWN for node in hidden)
        has_input = bool(seen.parsed) or seen.has_untracked_input
        is_unexplained = not involved or (is_hidden and named & {"str", "int", "list", "dict"})
        if any(map(may_follow_input, involved)) or (has_input and is_unexplained):
            return {}
        homes = {home_of(type(value)) for value in values if value is not UNKNOWN and not callable(value)}
        return OWN if homes <= {"own", "standard"} else {}

    def wanted(self, value: object) -> str | None:
        if re.search("indices must be|not subscriptable", self.message):
            return "object"
        if re.search("not iterable|has no len", self.message):
            return "list"
        return "text" if isinstance(value, (int, float)) else "number"


def is_rebound(name: ast.AST) -> bool:
    """Whether its function binds a name more than once, so that the input may choose what kind of value it has."""
    for function in own_nodes(ast.FunctionDef, ast.AsyncFunctionDef):
        names = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == name_of(name)]
        if name in names:
            return sum(isinstance(node.ctx, ast.Store) for node in names) > 1
    return False


def may_be_set(kind: Any, name: str) -> bool:
    """Whether some path through the skill's code gives an object of this kind the attribute."""
    if kind.__name__ == "Namespace":
        defaults = [call for call in own_nodes(ast.Call) if name_of(call.func) == "set_defaults"]
        return len(sys.argv) < 2 or any(keyword.arg == name for call in defaults for keyword in call.keywords)
    if kind.__name__ in ("SimpleNamespace", "Mock", "MagicMock") or hasattr(kind, "__getattr__"):
        return True
    if home_of(kind) != "own":
        return False
    lineage = {base.__name__ for base in getattr(kind, "__mro__", [])}
    inner = [node for owner in own_nodes(ast.ClassDef) if owner.name in lineage for node in ast.walk(owner)]
    outer = [node for node in own_nodes(ast.Attribute) if name_of(node.value) != "self"]
    stores = [node for node in inner + outer if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    is_dynamic = any(name_of(call.func) == "setattr" for call in own_nodes(ast.Call))
    is_dynamic |= any(name_of(node) == "__dict__" and isinstance(node, ast.Attribute) for node in inner)
    return is_dynamic or any(node.attr == name for node in stores)


def has_fixed_size(items: list[Any] | tuple[Any, ...], index: int) -> bool:
    """Whether the script chose how many items there are: by writing a tuple, or by the format that it gave git."""
    if isinstance(items, tuple):
        is_written = any(len(node.elts) == len(items) for node in own_nodes(ast.Tuple))
        is_computed = any(name_of(call.func) == "tuple" for call in own_nodes(ast.Call))
        has_longer = any(len(node.value.elts) > index for node in own_nodes(ast.Return) if hasattr(node.value, "elts"))
        return bool(items) and is_written and not is_computed and not has_longer
    if len(items) < 2 or not all(isinstance(item, str) and item for item in items):
        return False
    one_line = re.compile("(.+?)".join(map(re.escape, items)))
    for words, output in seen.outputs:
        lines = [line for line in output.splitlines() if line]
        match = next(filter(None, map(one_line.fullmatch, lines)), None)
        if match and os.path.basename(words[0]) == "git" and re.search("--(format|pretty)", " ".join(words)):
            return all(line.count(match[1]) < index for line in lines)
    return False


def unpacks_wrongly(statement: Any) -> bool:
    """Whether a loop or an assignment gives the wrong number of names to a call's result, whose size is fixed."""
    pairs = [
        (loop.target, loop.iter) for loop in getattr(statement, "generators", [statement]) if hasattr(loop, "iter")
    ]
    pairs += [(statement.targets[0], statement.value)] if isinstance(statement, ast.Assign) else []
    for target, source in pairs:
        if not isinstance(target, ast.Tuple) or not isinstance(source, ast.Call):
            continue
        callee = name_of(source.func)
        functions = [node for node in own_nodes(ast.FunctionDef) if node.name == callee]
        results = [node.value for own in functions for node in ast.walk(own) if isinstance(node, ast.Return)]
        sizes = {len(result.elts) if isinstance(result, ast.Tuple) else None for result in results}
        if not functions:
            sizes = {len(source.args) if callee == "zip" else SIZES.get(callee)}
        is_flat = not any(isinstance(node, ast.Starred) for node in [*target.elts, *source.args])
        if is_flat and sizes and None not in sizes and len(target.elts) not in sizes:
            return True
    return False
