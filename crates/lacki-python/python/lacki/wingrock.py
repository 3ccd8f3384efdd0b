"""Model-reference adaptive control of wing rock (Calliess, arXiv 1701.00178, Sec. 3.1).

>>> from lacki import wingrock
>>> wingrock.simulate("lacki").status
'completed'
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from . import _native
from ._convert import Array, plain, seed_of

__all__ = ["AdaptiveElement", "Run", "simulate"]

_COLUMNS = (
    "time angle rate reference_angle reference_rate drift prediction pseudo_control error_bound"
)


@runtime_checkable
class AdaptiveElement(Protocol):
    """A learner of the drift. States and errors are arrays of the roll angle and the roll rate."""

    def predict(self, state: Array, /) -> float:
        """The drift that is expected at a state."""

    def observe(self, state: Array, drift: float, error: Array, /) -> None:
        """Learn the drift that was measured at a state. ``error`` is the reference less the state."""


@dataclass(frozen=True)
class Run:
    """The record of a simulation.

    Attributes
    ----------
    status : {"completed", "diverged"}
    measures : dict
        ``angle_rms``, ``angle_max``, ``angle_iae``, the same three of ``rate``, ``prediction_iae``,
        ``command_iae`` and ``command_jitter``, as in the result tables. A run that diverged has none.
    learnt : dict
        What a built-in learner reports, such as ``lipschitz``.
    steps : dict of arrays
        At each step: ``time``, ``angle``, ``rate``, ``reference_angle``, ``reference_rate``, ``drift``,
        ``prediction``, ``pseudo_control``, and ``error_bound``, which is infinite where there is none.
    """

    status: Literal["completed", "diverged"]
    measures: dict[str, float]
    learnt: dict[str, float]
    steps: dict[str, Array] = field(repr=False)


def native_element(element: str | Mapping[str, Any] | AdaptiveElement) -> object:
    """An element as the compiled half takes it."""
    learner: object = element
    if isinstance(element, str | Mapping):
        own = {"kind": element} if isinstance(element, str) else plain(element)
        if "kind" not in own:
            raise ValueError("the element has no `kind`")
        learner = {own.pop("kind"): own}
    elif isinstance(element, type) or not isinstance(element, AdaptiveElement):
        raise ValueError(
            "the element must be a name, a dict, or an object with `predict` and `observe`"
        )
    return learner


def simulate(
    element: str | Mapping[str, Any] | AdaptiveElement = "lacki",
    *,
    seed: int = 0,
    trial: int = 0,
    **settings: Any,
) -> Run:
    """Fly one run.

    Parameters
    ----------
    element : str, dict or AdaptiveElement
        A built-in learner: "lacki", "auto", "observer", "pid", "gp", "rbfn", "hold" or "pd". A dict gives
        its ``kind`` and its settings, as a manifest does. An exception in a learner of your own ends the run and is raised.
    seed, trial : int
        For the noise, which is then that of this trial of a manifest with this seed.
    **settings
        Those of a manifest of the kind ``wingrock``, such as ``angle0``, ``drift_scale``, ``steps``,
        ``timing`` and ``scenario``. The defaults are the nominal run's.
    """
    if min(seed, trial) < 0:
        raise ValueError("`seed` and `trial` must be at least 0")
    steps, measures, learnt = _native.simulate(
        native_element(element), plain(settings), seed_of(seed), trial
    )
    columns = dict(zip(_COLUMNS.split(), steps.T, strict=True))
    return Run("completed" if measures else "diverged", dict(measures or []), dict(learnt), columns)
