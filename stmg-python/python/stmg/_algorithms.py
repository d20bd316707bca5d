"""The paper's algorithm, on plain matrices."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native


def targets(
    patches: ArrayLike,
    filters: ArrayLike,
    *,
    sparseness: float = 0.8,
    winners: int | None = None,
    inhibition: float = 1.0,
) -> NDArray[np.float32]:
    """Algorithm 1: the sparse target matrix, with a 1 where a filter wins a patch, and else 0.

    Args:
        patches: A patch in each row. They are one batch, and the whole epoch.
        filters: A filter in each row, as `components_` has them.
        sparseness: The share of the filters that lose each patch.
        winners: How many win it, in place of that.
        inhibition: How hard the inhibitor shares out the wins: 0 turns it off.
    """
    rows, columns = (np.asarray(it, np.float32) for it in (patches, filters))
    if rows.ndim != 2 or columns.ndim != 2 or rows.shape[1] != columns.shape[1]:
        raise ValueError(
            f"patches and filters must be matrices of one width: {rows.shape}, {columns.shape}"
        )
    if not 0 <= sparseness < 1:
        raise ValueError("sparseness: must be from 0 to under 1")
    return np.asarray(_native.targets(rows, columns.T, (winners, sparseness), inhibition))
