"""What the installed packages really hold. Where a name may exist in some way that cannot be seen, it is unknown."""

from __future__ import annotations

import ast
import difflib
import importlib
import importlib.metadata
import inspect
import os
import re
import sys
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import resolve_name
from types import FunctionType, ModuleType
from typing import Any

STANDARD = os.path.dirname(os.__file__) + "/"
# Importing these opens a browser or a window, or prints.
NEVER_IMPORTED = {"antigravity", "this", "turtledemo", "idlelib", "__main__"}


@dataclass
class Known:
    """An object of a package, or with `is_instance` any instance of that class."""

    thing: Any
    name: str
    # The package's name, or "" for the standard library.
    package: str
    is_instance: bool = False


class AbsentError(Exception):
    def __init__(self, owner: Known, name: str) -> None:
        self.owner, self.name = owner, name


@lru_cache(maxsize=None)
def source_of(file: str) -> str:
    try:
        with open(file, encoding="utf-8", errors="replace") as source:
            return source.read() if file.endswith(".py") else ""
    except OSError:
        return ""


def file_of(module: object) -> str:
    return str(getattr(module, "__dict__", {}).get("__file__") or "")


@lru_cache(maxsize=None)
def may_bind(module: ModuleType, name: str) -> bool:
    """Whether a module's code gives it the name under some condition: an extra, a platform, a setting."""
    nodes = list(ast.walk(ast.parse(source_of(file_of(module)))))
    branches = [inner for node in nodes if isinstance(node, (ast.If, ast.Try, ast.With)) for inner in ast.walk(node)]
    bound = {(node.asname or node.name) for node in branches if isinstance(node, ast.alias)}
    bound |= {node.name for node in branches if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
    bound |= {node.id for node in branches if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {known for node in nodes if isinstance(node, ast.Global) for known in node.names}
    tried = [inner for node in nodes if isinstance(node, ast.Try) for inner in ast.walk(node)]
    stars = [node for node in tried if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"]
    sources = [resolve_name("." * node.level + (node.module or ""), module.__package__) for node in stars]
    return name in bound or any(source not in sys.modules for source in sources)


def binds(file: str, name: str) -> bool:
    """Whether a module defines or imports the name at its top level."""
    try:
        body: list[Any] = ast.parse(source_of(file)).body
    except SyntaxError:
        return False
    imported = [alias.asname or alias.name for node in body if isinstance(node, ast.ImportFrom) for alias in node.names]
    return name in imported or any(getattr(node, "name", None) == name for node in body)


def is_namespace(module: ModuleType) -> bool:
    """Whether other packages add their modules to this one."""
    source = source_of(file_of(module))
    is_bare = file_of(module).endswith("__init__.py") and not re.search(r"(?m)^\s*(from|import|def|class) ", source)
    is_shared = "extend_path" in source or "declare_namespace" in source
    is_host = re.search(r"(^|\.)(providers|contrib|plugins|ext|integrations|instrumentation)$", module.__name__)
    return not file_of(module) or is_shared or (is_bare and "." not in module.__name__) or bool(is_host)


def may_gain(kind: type, name: str) -> bool:
    """Whether a class or its instances may get the member as they are used."""
    bases = [base for base in kind.__mro__ if base is not object]
    if any(
        "__getattr__" in vars(base) or isinstance(vars(base).get("__getattribute__"), FunctionType) for base in bases
    ):
        return True
    sources = [source_of(file_of(sys.modules.get(base.__module__))) for base in bases]
    sets_it = re.compile(rf"\.{name}\b *(:[^=\n]+)?=[^=]|^\s+{name} *[:=]|['\"]{name}['\"]|setattr\(|__dict__", re.M)
    return any(sets_it.search(source) for source in sources)


class Packages:
    def __init__(self, names: list[str], own_modules: list[str]) -> None:
        self.own_modules = set(own_modules)
        self.owners: dict[str, str] = {}
        self.roots: set[str] = set()
        for name in names:
            try:
                distribution = importlib.metadata.distribution(name)
            except importlib.metadata.PackageNotFoundError:
                continue
            top = str(distribution.locate_file(""))
            for record in (distribution.read_text("RECORD") or "").splitlines():
                file = record.split(",")[0]
                self.owners[os.path.join(top, file)] = name
                self.roots.add(re.split(r"[./]", file)[0])

    def owner_of(self, module: object) -> str | None:
        """The named package that holds a module, "" for the standard library, and None for anything else."""
        file = file_of(module)
        if getattr(module, "__name__", "") in sys.builtin_module_names or (
            file.startswith(STANDARD) and "site-packages" not in file
        ):
            return ""
        return self.owners.get(file)

    def module(self, dotted: str) -> Known | None:
        """Imports a module. Raises AbsentError where a named package surely lacks it."""
        root = dotted.split(".")[0]
        if root in NEVER_IMPORTED or (root in self.own_modules and root not in self.roots):
            return None
        try:
            module = importlib.import_module(dotted)
        except ModuleNotFoundError as error:
            parent_name, _, name = (error.name or "").rpartition(".")
            parent = sys.modules.get(parent_name)
            package = self.owner_of(parent) if parent else None
            is_asked = f"{dotted}.".startswith(f"{error.name}.") and str(error).startswith("No module named")
            if parent and package is not None and is_asked and not is_namespace(parent):
                raise AbsentError(Known(parent, parent_name, package), name) from None
            return None
        except BaseException:
            return None
        # A module that a package makes on demand has no file, and belongs to the nearest one that has.
        lineage = [sys.modules.get(dotted.rsplit(".", depth)[0]) for depth in range(dotted.count(".") + 1)]
        package = next((self.owner_of(known) for known in lineage if file_of(known) or known is lineage[-1]), None)
        return Known(module, dotted, package if package is not None else "?")

    def member(self, owner: Known, name: str) -> Known | None:
        """Raises AbsentError where the owner surely lacks it."""
        thing, dotted = owner.thing, f"{owner.name}.{name}"
        try:
            found = inspect.getattr_static(thing, name) if owner.is_instance else getattr(thing, name)
        except AttributeError as error:
            complaint = str(error)
        except BaseException:
            return None
        else:
            if owner.is_instance and not isinstance(found, FunctionType):
                return None
            home = self.owner_of(found) if isinstance(found, ModuleType) else None
            return Known(found, dotted, owner.package if home is None else home, owner.is_instance)
        if isinstance(thing, ModuleType):
            try:
                return self.module(f"{thing.__name__}.{name}")
            except AbsentError:
                # A module that is no package has no submodule to look for.
                is_explained = re.search("(?i)install|require|depend", complaint) and "remove" not in complaint
                if is_explained or may_bind(thing, name):
                    return None
        elif may_gain(thing if isinstance(thing, type) else type(thing), name) or isinstance(thing, FunctionType):
            return None
        if owner.package == "?" or name.startswith("_"):
            return None
        raise AbsentError(owner, name)

    def is_in_source(self, dotted: str) -> bool:
        """Whether the files of a release that does not load show the name. They never show that it is absent."""
        module, _, name = dotted.replace(".", "/").rpartition("/")
        endings = {f"/{module}/{name}.py": False, f"/{module}/{name}/__init__.py": False}
        endings.update({f"/{module}.py": True, f"/{module}/__init__.py": True})
        for file in self.owners:
            must_bind = endings.get(file.partition("site-packages")[2])
            if must_bind is False or (must_bind and binds(file, name)):
                return True
        return False

    def has(self, dotted: str, keyword: str | None) -> bool | None:
        """Whether a dotted name exists, and takes the keyword; None where that cannot be told."""
        root, *names = dotted.split(".")
        try:
            known = self.module(root)
            for name in names:
                known = known and self.member(known, name)
        except AbsentError:
            return False
        if known is None:
            return True if keyword is None and self.is_in_source(dotted) else None
        if keyword is None:
            return True
        signature = signature_of(known)
        if signature is None:
            return True
        return keyword in signature.parameters or takes_any_keyword(signature)


def takes_any_keyword(signature: inspect.Signature) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())


def signature_of(known: Known) -> inspect.Signature | None:
    """The parameters that a call really meets: a decorator's own, and not those that it shows."""
    thing, skips_first = known.thing, known.is_instance
    if isinstance(thing, type):
        makes_its_own = any("__new__" in vars(base) for base in thing.__mro__[:-1])
        if makes_its_own or isinstance(type(thing).__call__, FunctionType):
            return None
        thing, skips_first = inspect.getattr_static(thing, "__init__"), True
    elif inspect.ismethod(thing):
        thing, skips_first = thing.__func__, True
    if not isinstance(thing, FunctionType) or "__signature__" in vars(thing):
        return None
    signature = inspect.signature(thing, follow_wrapped=False)
    parameters = list(signature.parameters.values())
    if skips_first and parameters and parameters[0].kind is not parameters[0].VAR_POSITIONAL:
        return signature.replace(parameters=parameters[1:])
    return signature


def nearest(owner: Known, name: str) -> str | None:
    """The same name elsewhere in the package, or else the most alike one beside it."""
    root = owner.name.split(".")[0]
    if isinstance(owner.thing, ModuleType):
        loaded = [(known, module) for known, module in list(sys.modules.items()) if known.split(".")[0] == root]
        homes = [known for known, module in loaded if "._" not in known and name in getattr(module, "__dict__", {})]
        classes = [known for known, thing in vars(owner.thing).items() if isinstance(thing, type) and known == root]
        homes += [f"{owner.name}.{known}" for known in classes if hasattr(vars(owner.thing)[known], name)]
        if homes:
            return f"{min(homes, key=len)}.{name}"
    public = {known.lower(): known for known in dir(owner.thing) if not known.startswith("_")}
    # `uuid7` is no slip for `uuid4`, but a name that a later release may have.
    public = {low: known for low, known in public.items() if re.sub(r"\d", "", known) != re.sub(r"\d", "", name)}
    alike = difflib.get_close_matches(name.lower(), public, 1, 0.7 if owner.package else 0.88)
    return f"{owner.name}.{public[alike[0]]}" if alike else None
