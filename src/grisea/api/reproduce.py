"""The command line that makes a result again."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

from grisea.api.choice import given

IN_STUDY = re.compile(r"(.*) \(series ([\d.]+)\)")


def command_line(provenance: Mapping[str, Any], paths: Mapping[str, str] | None = None) -> str:
    """From a result's provenance, which names files without their folders.

    `paths` has the path to give for any input, such as "t1" or "mask". A file that neither names
    is written in capitals.
    """
    paths, command = paths or {}, provenance["command"]
    words = ["grisea", *command.split()]
    if command != "demo":
        words += _inputs(provenance["inputs"], paths)
        for name, value in given(provenance["settings"]).items():
            if (name, value) != ("method", "model"):
                words += _option(name, value, paths)
    words += ["-o", "grisea-" + command.split()[0]]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _inputs(inputs: Mapping[str, Any], paths: Mapping[str, str]) -> list[str]:
    files, series = {}, {}
    for key, scan in inputs.items():
        match = IN_STUDY.fullmatch(scan["name"])
        files[key] = _as_path(paths.get(key) or (match[1] if match else scan["name"]))
        if match:
            series[key] = match[2]
    if "scan" in files:
        return [files["scan"], *(["--series", series["scan"]] if series else [])]
    if len(series) == len(files) and len(set(files.values())) == 1:
        chosen = ",".join(f"{key}={number}" for key, number in series.items())
        return [*set(files.values()), "--series", chosen]
    words = [word for key, path in files.items() for word in (f"--{key}", path)]
    return words + (["--series", *set(series.values())] if len(set(series.values())) == 1 else [])


def _as_path(name: str) -> str:
    return f"./{name}" if name.startswith(("-", "~")) else name


def _option(name: str, value: Any, paths: Mapping[str, str]) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    match name, value:
        case _, True:
            yield flag
        case _, {"sha256": _}:
            yield from (flag, _as_path(paths.get(name, name.upper())))
        case "starts", _:
            for sequence, starts in value.items():
                yield from (flag, f"{sequence}={_joined(starts)}")
        case "seeds", _:
            for seed in value:
                yield from (flag, _joined(seed))
        case "seed", [x, y, *z]:
            yield from (flag, str(x), str(y), *(["--seed-slice", str(*z)] if z else []))
        case "slices", [first, last]:
            yield from (flag, f"{first}:{last}")
        case _, [*numbers]:
            yield from (flag, _joined(numbers))
        case _:
            yield from (flag, str(value))


def _joined(numbers: Any) -> str:
    return ",".join(str(number).removesuffix(".0") for number in numbers)
