"""Runs the blocks that need nothing of the reader's. Each is a fork of the checker, so no package is imported again."""

from __future__ import annotations

import ast
import builtins
import json
import os
import re
import signal
import sys
import tempfile
import time
import traceback
from typing import Any

from example_objects import Packages, may_gain

SECONDS_OF_WORK = 3
SECONDS_IN_ALL = 20
WRONG_CALL = r"unexpected keyword argument|required positional argument|positional arguments? but"


class NeedsNetwork(BaseException):
    """No Exception, so that a client does not wait and try again."""


def stop_at_network(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "localhost", "127.0.0.1"):
        raise NeedsNetwork(arguments[0])


def is_runnable(tree: ast.Module, shared: dict[str, object]) -> bool:
    """Whether a block does something, and has no gap and no name that only its reader knows."""
    nodes: list[Any] = list(ast.walk(tree))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {(node.asname or node.name).split(".")[0] for node in nodes if isinstance(node, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(getattr(node, "name", None), str)}
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    has_gap = any(isinstance(node, ast.Constant) and node.value is Ellipsis for node in nodes)
    acts = any(isinstance(node, (ast.Expr, ast.Assign, ast.For, ast.While, ast.With, ast.Try)) for node in tree.body)
    calls = any(isinstance(node, ast.Call) for node in nodes)
    return acts and calls and not has_gap and used <= bound | set(shared) | set(vars(builtins)) - {"input"}


def execute(unit: dict[str, Any], shared: dict[str, object]) -> None:
    # Blank lines put each line of the block where it is in its document.
    code = compile("\n" * (unit["line"] - 1) + unit["source"], unit["file"], "exec", dont_inherit=True)
    exec(code, {"__name__": "__main__", **shared})


def run_here(unit: dict[str, Any], shared: dict[str, object]) -> int:
    try:
        execute(unit, shared)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def described(error: BaseException, file: str, packages: Packages) -> dict[str, object]:
    """With `name` where the block itself asked a named package's object for what no such object has."""
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
    facts: dict[str, object] = {"summary": f"{type(error).__name__}: {error}".splitlines()[0][:300], "line": line}
    if frames[-1].filename != file:
        return facts
    if isinstance(error, TypeError) and re.search(WRONG_CALL, str(error)):
        return {**facts, "name": str(error).split("(")[0]}
    owner, name = getattr(error, "obj", None), getattr(error, "name", None)
    if isinstance(error, AttributeError) and owner is not None and name:
        kind = type(owner)
        if packages.owner_of(sys.modules.get(kind.__module__)) and not may_gain(kind, name):
            return {**facts, "name": f"{kind.__module__}.{kind.__qualname__}.{name}"}
    return facts


def run_apart(unit: dict[str, Any], shared: dict[str, object], packages: Packages) -> dict[str, object]:
    started, files = time.monotonic(), [tempfile.TemporaryFile() for _ in range(3)]
    sys.stdout.flush()
    child = os.fork()
    if child == 0:
        code = 0
        try:
            os.dup2(files[0].fileno(), 1)
            os.dup2(files[1].fileno(), 2)
            # Counting its own work, and not the clock, gives the same result on a busy machine.
            signal.setitimer(signal.ITIMER_PROF, SECONDS_OF_WORK)
            signal.alarm(SECONDS_IN_ALL)
            sys.addaudithook(stop_at_network)
            execute(unit, shared)
        except SystemExit as stop:
            code = int(bool(stop.code))
        except BaseException as error:
            code = 1
            traceback.print_exc()
            os.write(files[2].fileno(), json.dumps(described(error, unit["file"], packages)).encode())
        finally:
            os._exit(code)
    status = os.waitpid(child, 0)[1]
    stdout, stderr, error_text = [os.pread(file.fileno(), 1 << 16, 0).decode(errors="replace") for file in files]
    return {
        "exit_code": os.WEXITSTATUS(status) if os.WIFEXITED(status) else None,
        "seconds": round(time.monotonic() - started, 3),
        "stdout": stdout,
        "stderr": stderr,
        "error": json.loads(error_text or "null"),
    }
