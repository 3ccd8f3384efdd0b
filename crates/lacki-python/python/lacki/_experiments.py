"""Running a manifest, and reading its table."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _native
from .__main__ import COMMAND


class ExperimentError(RuntimeError):
    """A manifest was refused, a cell failed, or the run differs from its stored results.

    The message has the causes. The cells that finished are kept, and `read_results` gives them.
    """


def reproduce(
    experiment: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] = "out",
    set: Mapping[str, Any] | None = None,
    only: Mapping[str, Any] | None = None,
    name: str | None = None,
    quick: bool = False,
    fresh: bool = False,
    jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Run an experiment as ``lacki reproduce`` does, and return its table, with a row for each cell.

    Parameters
    ----------
    experiment : str or path
        The path of a manifest, or the name of a built-in one.
    out : str or path, default="out"
        The folder for the table, the figures, ``report.html`` and the finished cells.
    set : dict, default=None
        Settings to replace, such as ``{"trials": 5, "mine.depth": [2, 4]}``.
    only : dict, default=None
        Run only the cells with these values, such as ``{"method": ["mine", "gp"]}``.
    name : str, default=None
        Call the table and the figures this, so that they replace none of the experiment's own.
    quick, fresh : bool, default=False
        Run only the manifest's ``[quick]`` cells; compute finished cells again.
    jobs : int, default=None
        Cells at once. By default one for each core.
    verbose : bool, default=False
        Print the command's messages, with the claims' verdicts and whatever your code prints.

    Raises
    ------
    ExperimentError
    """
    source = os.fspath(experiment)
    if source == "all":
        raise ValueError("give one experiment, since one table is returned")
    options = [f"--out={os.fspath(out)}"]
    options += [f"--set={key}={_toml(value)}" for key, value in (set or {}).items()]
    for key, values in (only or {}).items():
        listed = values if np.ndim(values) else [values]
        options += [f"--only={key}={x if isinstance(x, str) else _toml(x)}" for x in listed]
    options += [f"--{key}={x}" for key, x in [("name", name), ("jobs", jobs)] if x is not None]
    options += [f"--{key}" for key, is_on in [("quick", quick), ("fresh", fresh)] if is_on]
    # A word that starts with a hyphen would be taken for an option.
    argument = os.path.join(".", source) if source.startswith("-") else source
    _run([*COMMAND, "reproduce", argument, *options], verbose)
    return read_results(name or Path(source).stem, out=out)


def read_results(name: str, *, out: str | os.PathLike[str] = "out") -> pd.DataFrame:
    """The table of an earlier run. With ``"NAME.curves"``, the series behind its figures."""
    return pd.DataFrame(_native.read_table(Path(out) / f"{name}.parquet"))


def _run(command: list[str], verbose: bool) -> None:
    lines = []
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, encoding="utf-8", errors="replace", **pipes) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                if verbose:
                    sys.stdout.write(line)
        except BaseException:
            process.terminate()
            raise
    if process.returncode != 0:
        raise ExperimentError("".join(lines).strip())


def _toml(value: Any) -> str:
    """A value as a manifest writes it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, int | float):
        return repr(value).lower()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(x)}" for key, x in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(_toml, value)) + "]"
    raise ValueError(f"a manifest cannot hold {value!r}")
