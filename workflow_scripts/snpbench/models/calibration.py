"""Decision values as probability-like scores."""

import numpy as np
from scipy.special import expit


class Calibration:
    """Standardises decision values, then applies a logistic fit to the training labels.

    A strongly regularised SVM ranks rows well while all its decision values have one sign.
    """

    def __init__(self, decisions: np.ndarray, labels: np.ndarray) -> None:
        self.mean = decisions.mean()
        self.scale = decisions.std() if np.ptp(decisions) > 0 else 1.0
        design = np.column_stack([self._standard(decisions), np.ones(len(labels))])
        penalty = np.diag([1.0, 0.0])  # scikit-learn's default: the slope only, with C = 1
        self.weights = np.zeros(2)
        # Newton's method: for two weights, far quicker than setting up LogisticRegression.
        for _ in range(100):
            fitted = expit(design @ self.weights)
            gradient = design.T @ (fitted - labels) + penalty @ self.weights
            curvature = (design.T * (fitted * (1 - fitted))) @ design + penalty
            step = np.linalg.solve(curvature, gradient)
            self.weights -= step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < 1e-10:
                break

    def _standard(self, decisions: np.ndarray) -> np.ndarray:
        return (decisions - self.mean) / self.scale

    def __call__(self, decisions: np.ndarray) -> np.ndarray:
        return expit(self.weights[0] * self._standard(decisions) + self.weights[1])
