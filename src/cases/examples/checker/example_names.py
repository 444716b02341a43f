"""Follows the names of Python code to the objects of real packages, and notes those that are not there."""

from __future__ import annotations

import ast
import difflib
import inspect
import re
from collections import defaultdict
from typing import Any

from example_objects import AbsentError, Known, Packages, nearest, signature_of, takes_any_keyword

# Code under such a test is meant for another release or another system.
GUARD = re.compile(r"hasattr|version|platform|os\.name|TYPE_CHECKING|find_spec|win(dows|32)|darwin|macos", re.I)


def rebound_names(trees: list[ast.Module]) -> dict[str, set[str]]:
    """For each name that the code binds other than by an import, what it is set to."""
    values = defaultdict(set)
    for node in [node for tree in trees for node in ast.walk(tree)]:
        for parent, child in [(node, child) for child in ast.iter_child_nodes(node)]:
            if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
                value = getattr(parent, "value", None) or getattr(parent, "context_expr", None)
                values[child.id].add(ast.dump(value.func) if isinstance(value, ast.Call) else "")
            elif isinstance(child, ast.Attribute) and isinstance(child.ctx, ast.Store):
                values[f".{child.attr}"].add("")
        if isinstance(node, (ast.arg, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            values[node.arg if isinstance(node, ast.arg) else node.name].add("")
    return values


class Reader(ast.NodeVisitor):
    """Reads the units of one file in turn, since they share their imports."""

    def __init__(self, packages: Packages, disowns: list[str], rebound: dict[str, set[str]]) -> None:
        self.packages, self.rebound = packages, rebound
        words = [re.escape(word.rstrip("*")) + ("" if word.endswith("*") else "(?![a-z])") for word in disowns]
        self.disowns = re.compile("(?<![a-z])(" + "|".join(words) + ")", re.I)
        self.names: dict[str, Known | None] = {}

    def shared_objects(self) -> dict[str, object]:
        return {name: known.thing for name, known in self.names.items() if known and not known.is_instance}

    def read(self, tree: ast.Module, source: str, is_script: bool) -> None:
        self.faults: list[dict[str, Any]] = []
        self.lines, self.is_script = source.split("\n"), is_script
        # How many names were found in a package, and whether all that the unit imports is there.
        self.confirmed, self.is_whole = 0, True
        self.guards, self.swallows = 0, False
        # A name that the file sets in several ways is followed only within one unit.
        self.in_unit = rebound_names([tree])
        for name, known in self.names.items():
            if len(self.rebound.get(name, ())) > (1 if known and known.is_instance else 0):
                self.names[name] = None
        self.visit(tree)

    def is_disowned(self, line: int) -> bool:
        """Whether a comment on the line, or the last one above it, calls it wrong or old."""
        comments = [text.partition("#")[2] for text in self.lines[:line] if text.lstrip().startswith("#")]
        near = [self.lines[line - 1].partition("#")[2], *comments[-1:]]
        return not self.is_script and any(self.disowns.search(comment) for comment in near)

    def fault(self, node: Any, owner: Known, name: str, **more: object) -> None:
        self.is_whole = False
        if not self.guards and not self.is_disowned(node.lineno):
            fault = {"line": node.lineno, "name": name, "package": owner.package, "is_swallowed": self.swallows}
            self.faults.append({**fault, **more})

    def found(self, node: ast.AST, look: Any, *arguments: object) -> Known | None:
        try:
            known: Known | None = look(*arguments)
        except AbsentError as absent:
            if f".{absent.name}" not in self.rebound:
                name = f"{absent.owner.name}.{absent.name}"
                self.fault(node, absent.owner, name, nearest=nearest(absent.owner, absent.name))
            return None
        self.confirmed += bool(known and known.package != "?")
        return known

    def bind(self, name: str, known: Known | None) -> None:
        self.is_whole &= known is not None
        # Of two imports under one name, either may be the one in use.
        is_contested = name in self.in_unit or (self.guards and name in self.names)
        self.names[name] = None if is_contested else known

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            known, root = self.found(node, self.packages.module, alias.name), alias.name.split(".")[0]
            self.bind(alias.asname or root, known if alias.asname else known and self.packages.module(root))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = None if node.level else self.found(node, self.packages.module, node.module)
        for alias in node.names:
            place = alias if hasattr(alias, "lineno") else node
            known = (
                self.found(place, self.packages.member, module, alias.name) if module and alias.name != "*" else None
            )
            self.bind(alias.asname or alias.name, known)

    def guarded(self, nodes: list[Any], is_guarded: bool) -> None:
        self.guards += is_guarded
        for node in nodes:
            self.visit(node)
        self.guards -= is_guarded

    def visit_Try(self, node: ast.Try) -> None:
        caught = " ".join(ast.dump(clause.type) if clause.type else "'Exception'" for clause in node.handlers)
        handling = [inner for clause in node.handlers for inner in ast.walk(clause)]
        has_other_way = any(isinstance(inner, (ast.Import, ast.ImportFrom)) for inner in handling)
        is_only_imports = any(isinstance(inner, (ast.Import, ast.ImportFrom)) for inner in node.body)
        swallowed, self.swallows = self.swallows, is_only_imports and bool(re.search("ImportError|'Exception'", caught))
        self.guarded(node.body, has_other_way or bool(re.search("AttributeError|TypeError", caught)))
        self.swallows = swallowed
        self.guarded(node.handlers, has_other_way or bool(re.search("AttributeError|TypeError", caught)))
        self.guarded([*node.orelse, *node.finalbody], False)

    def visit_If(self, node: ast.If | ast.IfExp | ast.BoolOp) -> None:
        test = node.values[0] if isinstance(node, ast.BoolOp) else node.test
        words = ast.dump(test).replace("value=Name(id='os', ctx=Load()), attr='name'", "os.name")
        self.guarded(list(ast.iter_child_nodes(node)), bool(GUARD.search(words)))

    def visit_IfExp(self, node: ast.IfExp) -> None:
        self.visit_If(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        self.visit_If(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        # An annotation need not be evaluated, and may name what only a type checker has.
        self.guarded([*node.decorator_list, *node.args.defaults, *node.body], bool(GUARD.search(node.name)))

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.assign(node.target, node.value)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.assign(node.targets[0], node.value)

    def visit_withitem(self, node: ast.withitem) -> None:
        made = self.value(node.context_expr)
        enter = made and (getattr(made.thing, "__enter__", None) or getattr(made.thing, "__aenter__", None))
        try:
            gives_itself = bool(enter) and re.search(r"return self\s*$", inspect.getsource(enter or int)) is not None
        except (OSError, TypeError):
            gives_itself = False
        self.hold(node.optional_vars, made if gives_itself else None)

    def assign(self, target: ast.expr, value: ast.expr | None) -> None:
        self.hold(target, self.value(value) if value else None)

    def hold(self, target: ast.expr | None, made: Known | None) -> None:
        if isinstance(target, ast.Name):
            is_sure = made and made.is_instance and isinstance(made.thing, type) and len(self.in_unit[target.id]) == 1
            self.names[target.id] = made if is_sure else None

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.value(node)

    def visit_Call(self, node: ast.Call) -> None:
        self.value(node)

    def value(self, node: ast.expr) -> Known | None:
        if isinstance(node, ast.Name):
            known = self.names.get(node.id)
            ways = len(self.in_unit.get(node.id, ()))
            return known if ways == 0 or (ways == 1 and known and known.is_instance) else None
        if isinstance(node, ast.Attribute):
            owner = self.value(node.value)
            is_method = owner and owner.is_instance and not isinstance(owner.thing, type)
            if not owner or is_method or not isinstance(node.ctx, ast.Load):
                return None
            return self.found(node, self.packages.member, owner, node.attr)
        if not isinstance(node, ast.Call):
            self.visit(node)
            return None
        callee = self.value(node.func)
        self.guarded([*node.args, *node.keywords], False)
        if callee is None or callee.package == "?" or (callee.is_instance and isinstance(callee.thing, type)):
            return None
        signature = signature_of(callee)
        if signature is not None:
            self.check_call(node, callee, signature)
        is_made = isinstance(callee.thing, type) and signature is not None
        return Known(callee.thing, callee.name, callee.package, is_instance=True) if is_made else None

    def check_call(self, call: ast.Call, callee: Known, signature: inspect.Signature) -> None:
        parameters, keywords = signature.parameters, [word.arg for word in call.keywords if word.arg]
        unknown = [] if takes_any_keyword(signature) else [word for word in keywords if word not in parameters]
        for keyword in unknown:
            alike = difflib.get_close_matches(keyword, parameters, 1, 0.6)
            self.fault(call, callee, callee.name, keyword=keyword, nearest=next(iter(alike), None))
        written = "\n".join(self.lines[call.lineno - 1 : call.end_lineno])
        is_spread = any(isinstance(node, ast.Starred) for node in call.args) or len(keywords) < len(call.keywords)
        # A document shows a bare call to name a function, and a gap or a comment for what it leaves out.
        is_abridged = not self.is_script and (re.search(r"\.\.\.|#", written) or not (call.args or keywords))
        is_unbound = not callee.is_instance and next(iter(parameters), "") == "self"
        if unknown or is_spread or is_abridged or is_unbound:
            return
        try:
            signature.bind(*call.args, **dict.fromkeys(keywords))
        except TypeError as error:
            self.fault(call, callee, callee.name, complaint=str(error))
