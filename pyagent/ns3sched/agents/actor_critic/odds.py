"""From a network's scores to the logits of the policy that explores."""

import numpy as np
import torch as th


class Odds:
    """Where ``paired``, waiting competes with the best other action, and then the others among themselves.

    In a plain softmax, many packets that are alike share their probability. Waiting can then have the best
    score though it is seldom drawn, and the trained policy, which takes the best score, would wait for ever.
    """

    def __init__(self, scores: np.ndarray, *, paired: bool) -> None:
        self.logits, self._paired = scores, paired and scores.shape[1] > 1
        if self._paired:
            self._shares = th.from_numpy(scores[:, 1:]).softmax(dim=1).numpy()
            self._best = np.arange(len(scores)), self._shares.argmax(axis=1)
            self.logits = scores.copy()
            self.logits[:, 0] -= np.log(self._shares[self._best])

    def probabilities(self) -> np.ndarray:
        return th.from_numpy(self.logits).softmax(dim=1).numpy()

    def score_slopes(self, logit_slopes: np.ndarray) -> np.ndarray:
        """A loss's slopes along the scores, in the place of those along the logits."""
        if self._paired:
            logit_slopes[:, 1:] += logit_slopes[:, :1] * self._shares
            logit_slopes[:, 1:][self._best] -= logit_slopes[:, 0]
        return logit_slopes
