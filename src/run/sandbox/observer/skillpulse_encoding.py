"""Gives files and pipes the default encoding of another system, for one control run."""

from __future__ import annotations

import builtins
import io
import sys
from typing import Any

OPEN = io.open
# Where `open` takes these among its arguments.
MODE, ENCODING = 1, 3


def use(default: str) -> None:
    def opened(*arguments: Any, **named: Any) -> Any:
        mode = arguments[MODE] if len(arguments) > MODE else named.get("mode", "r")
        given = arguments[ENCODING] if len(arguments) > ENCODING else named.get("encoding")
        if "b" not in mode and given in (None, "locale"):
            if len(arguments) > ENCODING:
                arguments = (*arguments[:ENCODING], default, *arguments[ENCODING + 1 :])
            else:
                named["encoding"] = default
        return OPEN(*arguments, **named)

    builtins.open = io.open = opened
    # An agent reads a script through a pipe, for which Windows uses the same encoding. Python never fails on stderr.
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=default, errors="strict")
