import doctest
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import lacki


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/python-methods.md",
        "docs/dynamics.md",
        "docs/guarantees.md",
        "docs/pendulum.md",
        "docs/adaptive-tutorial.md",
        "docs/predictive-tutorial.md",
    ],
)
def test_the_examples_run(page, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    (tmp_path / "results").symlink_to(root / "results")
    examples = re.findall(r"```python\n(.*?)```", (root / page).read_text("utf-8"), re.DOTALL)
    assert examples
    (tmp_path / "examples.py").write_text("\n".join(examples), "utf-8")
    runpy.run_path("examples.py")


def test_your_own_paper(root, tmp_path):
    page = (root / "docs/your-own-paper.md").read_text("utf-8")
    files = iter(["mine.py", "study.toml", "paper.tex", "analysis.py"])
    script = []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            script.append(text)
        else:
            (tmp_path / next(files)).write_text(text, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["sh", "-ec", "".join(script) + "python analysis.py"],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        text=True,
    )
    assert "study: 1 hold" in output and "samples = 400, width = 0.02" in output
    assert (tmp_path / "out/figures/study-curve.pdf").read_bytes().startswith(b"%PDF")
    assert re.search(r"Least squares( +& \$.*?\]){3}", (tmp_path / "errors.tex").read_text())


@pytest.mark.parametrize("module", [lacki, lacki.control, lacki.wingrock])
def test_the_docstrings_hold(module):
    result = doctest.testmod(module)
    assert result.attempted > 0 and result.failed == 0
