"""Watches a Python script from inside: the lines that run, what it reads, what it looks for in vain, and its errors.

It replaces no function, so the script behaves as it would alone. At exit it adds a line of JSON to the run's notes.
Every run pays for this module's imports, so it uses only what Python has loaded already.
"""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

SKILL = os.environ.get("SKILLPULSE_SKILL", "") + "/"
HOME = os.environ.get("HOME", "") + "/"
NOTES = os.environ.get("SKILLPULSE_NOTES", "")
SEARCH_PATH = list(sys.path)
STANDARD = os.path.dirname(os.__file__) + "/"
SYSTEM = ("/usr/", "/etc/", "/proc/", "/lib/", "/env/", sys.prefix + "/", sys.base_prefix + "/")
OWN_FOLDERS = (SKILL, HOME, os.environ.get("TMPDIR", "/tmp") + "/")  # noqa: S108
NOT_OUTSIDE = (*OWN_FOLDERS, "/proc/", "/sys/", "/dev/", "/env/", "/usr/lib/", "/usr/share/", STANDARD)
MOST_NOTED = 200
MOST_ERRORS = 30
# A function whose lines have run this often has shown what it does, and tracing it further would only slow it.
HOT = 20_000
PROGRAMMING_ERRORS = (TypeError, AttributeError, LookupError, NameError, ValueError, ZeroDivisionError)


class Seen:
    """All that this process has shown so far."""

    def __init__(self) -> None:
        self.lines: dict[str, set[int]] = {}
        self.modules: dict[str, CodeType] = {}
        self.heat: dict[int, int] = {}
        self.steps = 0
        self.read: list[str] = []
        self.written: set[str] = set()
        self.absent: list[str] = []
        self.listed: list[tuple[str, str | None]] = []
        self.programs: list[str] = []
        self.used: list[str] = []
        self.variables: set[str] = set()
        self.outputs: list[tuple[list[str], str]] = []
        self.parsed: list[tuple[str, object]] = []
        self.urls: list[str] = []
        self.lacks: list[dict[str, object]] = []
        self.errors: dict[tuple[object, ...], dict[str, Any]] = {}
        self.facts: dict[str, object] = {}
        # Whether values of any type may have come in by a way that is not followed.
        self.has_untracked_input = False
        self.is_busy = False


seen = Seen()
roles: dict[str, Any] = {}


def note(items: list[Any], item: object) -> None:
    if len(items) < MOST_NOTED and item not in items:
        items.append(item)


def is_own(file: str) -> bool:
    return role_of(file) is True


def role_of(file: str) -> Any:
    """True for the skill's own code, the watched functions for a library's file, and None for any other."""
    if file not in roles:
        own = not file.startswith("<") and os.path.abspath(file).startswith(SKILL) and "site-packages" not in file
        name = file[8:-1] + ".py" if file.startswith("<frozen ") else file
        watched = [table for end, table in WATCHED.items() if ("/" + name).endswith(end)]
        roles[file] = own or (watched[0] if watched else None)
    return roles[file]


def asker(frame: FrameType | None) -> str:
    """Who is behind a call of the standard library: "own", "package", or "" for an import."""
    while frame is not None:
        file = frame.f_code.co_filename
        if is_own(file):
            return "own"
        if "importlib" in file or file.endswith(("/linecache.py", "/tempfile.py", "/gettext.py")):
            return ""
        if "site-packages" in file:
            return "package"
        frame = frame.f_back
    return ""


def absolute(path: object) -> str:
    return os.path.abspath(os.fsdecode(path)) if isinstance(path, (str, bytes, os.PathLike)) else ""


def short(path: str) -> str:
    for top, mark in ((SKILL, ""), (HOME, "~/")):
        if (path + "/").startswith(top):
            return mark + path[len(top) :]
    return path


def use(path: str) -> None:
    """Notes a path outside the case's own folders and Python's, on which its result may rest."""
    if path and not (path + "/").startswith(NOT_OUTSIDE) and "site-packages" not in path:
        note(seen.used, path)


def tested(frame: FrameType, result: object) -> None:
    path = absolute(frame.f_locals[frame.f_code.co_varnames[0]])
    is_asked_by_skill, (folder, name) = asker(frame) == "own", os.path.split(path)
    # A test runner looks for its settings in the folders above, and also into every neighbour on the way.
    if is_asked_by_skill or ("." in name and SKILL.startswith(folder + "/")):
        use(path)
    if result is False and path and is_asked_by_skill and not inside(frame, "shutil.py", "glob.py", "os"):
        note(seen.absent, path)


def inside(frame: FrameType, *modules: str) -> bool:
    caller = frame.f_back.f_code.co_filename if frame.f_back else ""
    return any(caller.endswith(("/" + module, f"/{module}.py", f" {module}>")) for module in modules)


def looked_up(frame: FrameType, result: object) -> None:
    if result is None and asker(frame) == "own":
        note(seen.lacks, {"kind": "program", "name": os.path.basename(str(frame.f_locals["cmd"]))})


def parsed(frame: FrameType, result: object) -> None:
    text = next((value for value in frame.f_locals.values() if isinstance(value, str)), "")
    if result is not None and len(seen.parsed) < 10 * MOST_NOTED and not seen.is_busy:
        seen.parsed.append((text, result))


def communicated(frame: FrameType, result: Any) -> None:
    process = frame.f_locals["self"]
    words = process.args.split() if isinstance(process.args, str) else [str(word) for word in process.args]
    stdout, stderr = [part.decode(errors="replace") if isinstance(part, bytes) else part or "" for part in result]
    note(seen.outputs, (words, stdout))
    if "not a git repository" in stderr.lower():
        note(seen.lacks, {"kind": "repository"})


def fact(name: str, value: Callable[[FrameType, Any], object]) -> Callable[[FrameType, Any], None]:
    return lambda frame, result: seen.facts.update({name: value(frame, result)})


TESTS: dict[str, Callable[[FrameType, Any], object]]
TESTS = dict.fromkeys(("exists", "isfile", "isdir", "is_file", "is_dir"), tested)
# By the end of a file's path, what to do when one of its functions returns.
WATCHED: dict[str, dict[str, Callable[[FrameType, Any], object]]] = {
    "/genericpath.py": TESTS,
    "/pathlib.py": TESTS,
    "/pathlib/_abc.py": TESTS,
    "/os.py": {
        "__getitem__": lambda frame, _: seen.variables.add(str(frame.f_locals["key"])),
        "__iter__": lambda *_: seen.variables.add("*"),
    },
    "/shutil.py": {"which": looked_up},
    "/json/decoder.py": {"decode": parsed},
    "/yaml/__init__.py": {"load": parsed, "load_all": parsed},
    "/tomllib/_parser.py": {"loads": parsed},
    "/csv.py": {"__next__": parsed},
    "/ast.py": {"literal_eval": parsed},
    "/subprocess.py": {"communicate": communicated},
    "/threading.py": {"<module>": lambda frame, _: frame.f_globals["settrace"](on_call)},
    "/argparse.py": {
        "error": fact("rejection", lambda frame, _: frame.f_locals["message"]),
        "parse_args": fact("accepted", lambda _, result: result is not None),
        "print_help": fact("printed_help", lambda *_: True),
    },
    "/click/exceptions.py": {"format_message": fact("rejection", lambda _, result: result)},
}


def on_call(frame: FrameType, _event: str, _argument: object) -> Any:
    file = frame.f_code.co_filename
    role = roles[file] if file in roles else role_of(file)
    if role is None:
        return None
    if role is not True:
        if frame.f_code.co_name not in role:
            return None
        frame.f_trace_lines = False
        return on_return
    if file not in seen.lines:
        seen.lines[file], seen.modules[file] = set(), frame.f_code
    frame.f_trace_lines = seen.heat.get(frame.f_code.co_firstlineno, 0) < HOT
    return on_own


def on_return(frame: FrameType, event: str, result: object) -> Any:
    if event == "return":
        carefully(roles[frame.f_code.co_filename][frame.f_code.co_name], frame, result)
    return on_return


def on_own(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "line":
        code = frame.f_code
        seen.lines[code.co_filename].add(frame.f_lineno)
        seen.steps += 1
        heat = seen.heat[code.co_firstlineno] = seen.heat.get(code.co_firstlineno, 0) + 1
        if heat > HOT:
            frame.f_trace_lines = False
    elif event == "exception":
        carefully(on_error, argument[1], argument[2], False)
    return on_own


def carefully(action: Callable[..., object], *arguments: object) -> None:
    """A fault of ours must never become the script's."""
    try:
        action(*arguments)
    except Exception:  # noqa: S110
        pass


def on_error(error: BaseException, trace: Any, is_uncaught: bool) -> None:
    frames = []
    while trace is not None:
        frames.append((trace.tb_frame, trace.tb_lineno, trace.tb_lasti))
        trace = trace.tb_next
    own = [entry for entry in frames if is_own(entry[0].f_code.co_filename)]
    site = (short(absolute(own[-1][0].f_code.co_filename)), own[-1][1]) if own else None
    if isinstance(error, SystemExit):
        seen.facts["stopped_at"] = site
    if not isinstance(error, Exception) or isinstance(error, (StopIteration, StopAsyncIteration)):
        return
    key = (site, type(error))
    if key not in seen.errors:
        if len(seen.errors) >= MOST_ERRORS and not is_uncaught:
            return
        places = [(absolute(frame.f_code.co_filename), line) for frame, line, _ in reversed(frames)]
        if isinstance(error, SyntaxError) and error.filename:
            places.insert(0, (absolute(error.filename), error.lineno or 1))
        seen.errors[key] = {"kind": type(error).__name__, "frames": places[:40]}
        if own and isinstance(error, PROGRAMMING_ERRORS):
            carefully(explain, error, own[-1], own[-1] is frames[-1], seen.errors[key])
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    seen.errors[key].update(message=message[:500], is_uncaught=is_uncaught, step=seen.steps)


def explain(error: Exception, site: tuple[FrameType, int, int], is_raised_here: bool, record: dict[str, Any]) -> None:
    search_path, sys.path, seen.is_busy = sys.path, SEARCH_PATH, True
    try:
        import skillpulse_errors

        record.update(skillpulse_errors.explain(error, site, is_raised_here))
    finally:
        sys.path, seen.is_busy = search_path, False


def opened(path: object, _mode: object, flags: int) -> None:
    file, who = absolute(path), asker(sys._getframe(3))
    use(file)
    if not file or not who or (file.startswith(SYSTEM) and not file.startswith(SKILL)):
        return
    if flags & (os.O_WRONLY | os.O_CREAT):
        seen.written.add(file)
    elif not os.path.exists(file):
        if who == "own" or file.startswith(SKILL):
            note(seen.absent, file)
    elif file not in seen.written and os.path.isfile(file) and "/.cache/" not in file:
        seen.has_untracked_input |= who == "package"
        note(seen.read, file)


def listed(path: object, pattern: str | None = None) -> None:
    frame = sys._getframe(3)
    use(absolute(path))
    # A glob lists folders as it goes, and has been noted with its pattern.
    if asker(frame) == "own" and (pattern or not frame.f_code.co_filename.endswith(("/glob.py", "/pathlib.py"))):
        note(seen.listed, (absolute(path), pattern))


def started(program: object, arguments: Any, folder: object, *_: Any) -> None:
    name = os.fsdecode(program) if isinstance(program, (str, bytes, os.PathLike)) else ""
    note(seen.programs, os.path.basename(name))
    if name and "/" not in name and not any(os.path.exists(f"{top}/{name}") for top in os.get_exec_path()):
        note(seen.lacks, {"kind": "program", "name": name})
    if folder is not None and not os.path.exists(absolute(folder)):
        note(seen.listed, (absolute(folder), None))
    for word in [".", *(part for argument in arguments for part in os.fsdecode(argument).split())]:
        if "/" in word or word == ".":
            use(absolute(os.path.join(absolute(folder), word.rpartition("=")[2])))


def connected(host: object, port: object, *_: object) -> None:
    if isinstance(host, str) and not any(f"//{host}" in url for url in seen.urls):
        note(seen.urls, f"{'https' if port == 443 else 'http'}://{host}{'' if port in (80, 443) else f':{port}'}/")


def opened_database(path: object) -> None:
    seen.has_untracked_input = True
    if os.path.isfile(absolute(path)):
        note(seen.read, absolute(path))


AUDITED: dict[str, Callable[..., object]] = {
    "open": opened,
    "os.listdir": listed,
    "os.scandir": listed,
    "glob.glob": lambda pattern, _: note(seen.listed, (os.getcwd(), os.fsdecode(pattern))),
    "pathlib.Path.glob": listed,
    "pathlib.Path.rglob": lambda path, pattern: note(seen.listed, (absolute(path), f"**/{pattern}")),
    "subprocess.Popen": started,
    "os.system": lambda _: seen.variables.add("*"),
    "urllib.Request": lambda url, *_: note(seen.urls, url),
    "socket.getaddrinfo": connected,
    "sqlite3.connect": opened_database,
    "sys.excepthook": lambda _hook, _kind, error, trace: on_error(error, trace, True),
    "os.exec": lambda *_: finish(),
}


def on_audit(event: str, arguments: tuple[object, ...]) -> None:
    if event in AUDITED and not seen.is_busy:
        carefully(AUDITED[event], *arguments)


def all_lines(code: CodeType) -> set[int]:
    if sys.version_info >= (3, 10):
        lines = {line for _, _, line in code.co_lines() if line}
    else:
        lines = {line for _, line in __import__("dis").findlinestarts(code)}
    return lines.union(*(all_lines(inner) for inner in code.co_consts if isinstance(inner, type(code))))


def fruitless_searches() -> list[dict[str, object]]:
    """The paths that were absent to the end, and the folders in which nothing was found to read."""
    lacks: list[dict[str, object]] = [
        {"kind": "file", "path": short(path)} for path in seen.absent if not os.path.lexists(path)
    ]
    for folder, pattern in seen.listed[:20]:
        if pattern and "/" in pattern and not pattern.startswith("**"):
            fixed = os.path.dirname(pattern.split("*")[0])
            folder, pattern = os.path.normpath(os.path.join(folder, fixed)), pattern[len(fixed) :].lstrip("/")
        if not any(path.startswith(folder + "/") for path in [*seen.read, *seen.written]):
            note(lacks, {"kind": "entries", "folder": short(folder), "pattern": pattern})
    return lacks


def encoded(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{encoded(key)}:{encoded(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(encoded, value)) + "]"
    if isinstance(value, str):
        text = value.encode(errors="replace").decode().replace("\\", "\\\\").replace('"', '\\"')
        return '"' + text.translate({code: f"\\u{code:04x}" for code in range(32)}) + '"'
    return "null" if value is None else str(value).lower()


def finish() -> None:
    sys.settrace(None)
    seen.is_busy = True
    for error in seen.errors.values():
        error["lines_after"] = seen.steps - error["step"]
    # Of a module that has been compiled before, only the compiled file is opened.
    for place in [*sys.path, *(file for file in roles if file.startswith("/"))]:
        if place not in SEARCH_PATH:
            use(absolute(place))
    lines = {
        short(absolute(file)): {"run": sorted(filter(None, run)), "of": len(all_lines(seen.modules[file]))}
        for file, run in seen.lines.items()
    }
    notes = {
        "language": "python",
        "errors": sorted(seen.errors.values(), key=lambda error: error["step"]),
        "lacks": seen.lacks + fruitless_searches(),
        "read": [short(path) for path in seen.read],
        "listed": [short(folder) for folder, _ in seen.listed],
        "has_parsed": bool(seen.parsed),
        "programs": seen.programs,
        "used": seen.used,
        "variables": sorted(seen.variables),
        "urls": seen.urls,
        "lines": lines,
        **seen.facts,
    }
    os.makedirs(os.path.dirname(NOTES), exist_ok=True)
    with open(NOTES, "ab", buffering=0) as file:
        file.write(encoded(notes).encode() + b"\n")


if NOTES and sys.version_info >= (3, 8):  # noqa: UP036
    if "SKILLPULSE_ENCODING" in os.environ:
        __import__("skillpulse_encoding").use(os.environ["SKILLPULSE_ENCODING"])
    atexit.register(carefully, finish)
    sys.addaudithook(on_audit)
    sys.settrace(on_call)
