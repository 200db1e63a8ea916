"""What queued work is likely to cost, for the setting ``work_price``."""

import numpy as np


def likely_misses(full: np.ndarray, packets_a_deadline: float) -> np.ndarray:
    """One more packet costs the square of the share of a deadline that is queued, and at most 1.

    :param full: that share
    :param packets_a_deadline: how many mean packets fill the queue
    """
    return (np.minimum(full, 1) ** 3 / 3 + np.maximum(full - 1, 0)) * packets_a_deadline
