"""The linear view: the first two principal components."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

Points = NDArray[np.floating]  # a row of x and y for each


class Plane(NamedTuple):
    centre: Tensor
    axes: Tensor
    variance: Tensor  # the share of the vectors' variance that the plane holds

    def project(self, vectors: Tensor) -> Tensor:
        return vectors @ self.axes - self.centre @ self.axes


def principal_plane(vectors: Tensor) -> Plane:
    centre = vectors.mean(0)
    centred = vectors - centre
    spreads, directions = torch.linalg.eigh((centred.T @ centred).double())
    axes = pad(directions[:, -2:].flip(1), (0, max(0, 2 - len(spreads)))).to(vectors.dtype)
    return Plane(centre, axes, (spreads[-2:].sum() + 1e-18) / (spreads.sum() + 1e-18))
