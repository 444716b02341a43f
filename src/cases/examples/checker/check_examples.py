"""Holds code against the packages that are installed, and prints what it found as JSON.

`--run N` runs only that unit, as a scan did.
"""

from __future__ import annotations

import ast
import json
import os
import sys
import warnings
from collections import defaultdict
from typing import Any

from example_names import Reader, rebound_names
from example_objects import Packages
from example_runs import is_runnable, run_apart, run_here

MOST_RUNS = 12
SECONDS_OF_RUNS = 60


def check(request: dict[str, Any], packages: Packages, only: int | None) -> dict[str, Any]:
    by_file = defaultdict(list)
    for index, unit in enumerate(request["units"]):
        try:
            by_file[unit["file"]].append((index, unit, ast.parse(unit["source"])))
        except (SyntaxError, ValueError, RecursionError):
            continue
    answer: dict[str, Any] = {"faults": [], "checked": [], "runs": []}
    runnable = []
    for units in by_file.values():
        reader = Reader(packages, request["disowns"], rebound_names([tree for _, _, tree in units]))
        for index, unit, tree in units:
            shared = reader.shared_objects()
            reader.read(tree, unit["source"], unit["is_script"])
            answer["faults"] += [{"unit": index, **fault} for fault in reader.faults]
            if reader.confirmed:
                answer["checked"].append(index)
            if index == only:
                sys.exit(run_here(unit, shared))
            if reader.confirmed and reader.is_whole and not unit["is_script"] and is_runnable(tree, shared):
                runnable.append((index, unit, shared))
    for index, unit, shared in runnable[:MOST_RUNS] if only is None else []:
        if sum(run["seconds"] for run in answer["runs"]) > SECONDS_OF_RUNS:
            break
        answer["runs"].append({"unit": index, **run_apart(unit, shared, packages)})
    return answer


def main() -> None:
    here = sys.path.pop(0)
    with open(os.path.join(here, "request.json"), encoding="utf-8") as file:
        request = json.load(file)
    only = int(sys.argv[2]) if sys.argv[1:2] == ["--run"] else None
    del sys.argv[1:]
    # Packages print as they load, and the answer must stand alone.
    out = os.fdopen(os.dup(1), "w")
    if only is None:
        os.dup2(2, 1)
    warnings.simplefilter("ignore")
    packages = Packages(request["packages"], request.get("own_modules", []))
    if "probes" in request:
        answer = {"probes": [packages.has(name, keyword) for name, keyword in request["probes"]]}
    else:
        answer = check(request, packages, only)
    json.dump(answer, out)
    out.flush()
    # A package's threads or its own clean-up may never end.
    os._exit(0)


main()
