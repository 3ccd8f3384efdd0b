"""What a simulation leaves behind."""

from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray


@dataclass(frozen=True)
class Run:
    """The record of a simulation.

    Attributes
    ----------
    status : {"completed", "diverged"}
    measures : dict
        Under adaptive control: ``angle_rms``, ``angle_max`` and ``angle_iae`` of the positions' error, the
        same three of ``rate``, ``prediction_iae``, ``command_iae`` and ``command_jitter``. Otherwise
        ``error_rms``, ``steps_without_guarantee`` and, under a controller with limits, ``violations``.
        A run that diverged has none.
    learnt : dict
        What a built-in adaptive element reports, such as ``lipschitz``.
    steps : dict of arrays
        Each has a row for each step: ``time``, ``state`` and ``reference``. Under adaptive control also
        ``pseudo_control``, ``drift``, ``prediction`` and ``error_bound``, which is infinite where there
        is none. Otherwise ``input``, ``next_state``, ``is_safe`` and the controller's ``seconds``.
    """

    status: Literal["completed", "diverged"]
    measures: dict[str, float]
    learnt: dict[str, float]
    steps: dict[str, NDArray[Any]] = field(repr=False)
