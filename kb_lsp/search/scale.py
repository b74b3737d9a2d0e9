"""Puts any model's cosines on the default model's scale, which is what the thresholds were chosen on.

Models differ widely: to e5-small-v2, texts with nothing in common are as close as paraphrases are to the default.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_PARAPHRASES = (
    ("A failed job is retried five times.", "Jobs that fail get up to five more attempts."),
    ("Sessions expire after thirty minutes.", "A user is logged out after half an hour."),
    ("The cache is emptied on every deploy.", "Each release clears all cached entries."),
    ("Prices are stored as whole cents.", "We keep amounts of money as an integer number of cents."),
    ("Uploaded images are scaled down.", "Pictures are resized to be smaller when they are uploaded."),
    ("The backup runs every night at three.", "Data is backed up daily at 3 a.m."),
    ("Only admins can delete a project.", "Removing a project needs administrator rights."),
    ("The compiler ignores unused imports.", "An import that is never used causes no build error."),
)
_ON_THE_DEFAULT = (0.273, 0.64)  # what `measure` gives for it


class Scale:
    def __init__(self, embed: Callable[[str], NDArray[np.float32]] | None) -> None:
        """With no `embed`, the model is the default one."""
        unrelated, alike = _ON_THE_DEFAULT if embed is None else measure(embed)
        low, high = _ON_THE_DEFAULT
        self._own = (unrelated - low * (alike - unrelated) / (high - low), alike, 1.0)
        self._default = (0.0, high, 1.0)

    def of(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        scaled: NDArray[np.float32] = np.interp(cosines, self._own, self._default).astype(np.float32)
        return scaled

    def own(self, cosine: float) -> float:
        """The model's own cosine that stands for this one."""
        return float(np.interp(cosine, self._default, self._own))


def measure(embed: Callable[[str], NDArray[np.float32]]) -> tuple[float, float]:
    """The cosine that unrelated texts seldom pass, and the usual one of a paraphrase."""
    first, second = (np.array(list(map(embed, texts))) for texts in zip(*_PARAPHRASES, strict=True))
    cosines = first @ second.T
    unrelated = cosines[~np.eye(len(first), dtype=bool)]
    return float(unrelated.mean() + 2 * unrelated.std()), float(cosines.diagonal().mean())
