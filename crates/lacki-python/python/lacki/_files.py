"""Reading and writing model files."""

import os
from pathlib import Path

from ._native import MAGIC, Model


def read_model(path: str | os.PathLike[str]) -> Model:
    with Path(path).open("rb") as file:
        contents = file.read(len(MAGIC))
        contents += file.read() if contents == MAGIC else b""
    try:
        return Model(contents)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def write_model(model: Model, path: str | os.PathLike[str], threads: int) -> None:
    if not Path(path).resolve().parent.is_dir():
        raise FileNotFoundError(f"{path}: there is no such folder")
    model.save(Path(path), threads)
