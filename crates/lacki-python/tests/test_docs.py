import doctest
import re
import runpy

import pytest

import lacki


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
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


@pytest.mark.parametrize("module", [lacki, lacki.control, lacki.wingrock])
def test_the_docstrings_hold(module):
    result = doctest.testmod(module)
    assert result.attempted > 0 and result.failed == 0
