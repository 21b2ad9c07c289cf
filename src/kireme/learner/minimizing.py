"""L-BFGS (Nocedal and Wright 2006, algorithm 7.4) in float32, with a diagonal preconditioner."""

from collections import deque
from collections.abc import Callable

import numpy as np

_MEMORY = 5
_STEPS = (8, 100)  # at least and at most
_TOLERANCE = 5e-4  # stop at a step that gains less than this share of the loss


def minimize(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]], scales: np.ndarray
) -> np.ndarray:
    """From zero to the minimum of a convex `objective`, which returns its value and gradient.

    `scales` is a guess at the diagonal of the inverse Hessian.
    """
    point = np.zeros_like(scales)
    loss, gradient = objective(point)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    size = 0.1
    for number in range(_STEPS[1]):
        step, shares = -gradient, []
        for moved, turned, curvature in reversed(history):
            shares.append(moved @ step / curvature)
            step -= shares[-1] * turned
        step *= size * scales
        for moved, turned, curvature in history:
            step += (shares.pop() - turned @ step / curvature) * moved
        for _ in range(20):
            new_loss, new_gradient = objective(point + step)
            if new_loss <= loss:
                break
            step *= 0.3
        turned = new_gradient - gradient
        if (curvature := float(step @ turned)) <= 0:
            break
        history.append((step, turned, curvature))
        size = curvature / float(turned @ (scales * turned))
        gain = loss - new_loss
        point, loss, gradient = point + step, new_loss, new_gradient
        if number >= _STEPS[0] and gain < _TOLERANCE * loss:
            break
    return point
