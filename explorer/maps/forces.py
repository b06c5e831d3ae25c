"""The forces of t-SNE (van der Maaten and Hinton, 2008), on points stored as 2 × n.

With q = 1/(1+d²) for two points at distance d, neighbours pull with q·d, and all pairs push with
q²·d/Σq. Nothing here reads a value back from the device.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

MOST_EXACT = 350  # up to this many points, every pair is quicker than a mesh


def pull(points: Tensor, neighbours: Tensor, weights: Tensor, rest: float) -> Tensor:
    """The pull between neighbours, on both of them. `neighbours` and `weights` are k × n.

    Neighbours that are closer than `rest` push instead, so that they do not hide each other.
    """
    others = neighbours.flatten()
    gaps = torch.stack([axis.index_select(0, others) for axis in points]).view(2, *weights.shape)
    gaps -= points[:, None]
    squares = gaps[0].square().addcmul_(gaps[1], gaps[1])
    gaps *= (squares - rest**2).mul_(weights).div_((squares + rest**2).mul_(squares + 1))
    back = torch.zeros_like(points).scatter_add_(1, others.expand(2, -1), gaps.flatten(1))
    return gaps.sum(1).sub_(back)


def exact_push(points: Tensor) -> Tensor:
    count = points.shape[1]
    gaps = points[:, :, None] - points[:, None]
    near = gaps.square().sum(0).add_(1).reciprocal_()
    total = (near.sum() - count).clamp(min=1e-9)
    return (gaps * near.square_()).sum(2) * (count / total)


def make_room(points: Tensor, room: Tensor) -> Tensor:
    """A push between points that are closer than `room`, so that each can carry a name."""
    gaps = points[:, :, None] - points[:, None]
    distances = gaps.square().sum(0).sqrt_().clamp_(min=1e-6)
    return (gaps * (room / distances - 1).clamp_(min=0)).sum(2)


class Mesh:
    """The push in time linear in the points: they are spread on a grid, and an FFT sums the pairs.

    The push is the slope of the field Σq, so one convolution gives both it and its divisor.
    """

    def __init__(self, points: Tensor, side: int) -> None:
        self.side, self.reach = side, 1.06 * points.abs().max() + 0.5
        self.cell = 2 * self.reach / (side - 1)
        places = torch.arange(2 * side, device=points.device)
        squares = (torch.minimum(places, 2 * side - places) * self.cell).square()
        kernel = (1 + squares[:, None] + squares).reciprocal()
        self.spectrum = torch.fft.rfft2(kernel).real.contiguous()
        self.own = (4 * kernel[0, 0] + 4 * kernel[0, 1] + kernel[1, 1]) / 9  # a point's q to itself
        self.corners = (places[:4] // 2 * side + places[:4] % 2)[:, None]

    def __call__(self, points: Tensor) -> Tensor:
        side, count = self.side, points.shape[1]
        at = ((points + self.reach) / self.cell).clamp_(0, side - 1.001)
        low = at.floor()
        x, y = (torch.stack([1 - beyond, beyond]) for beyond in at - low)
        shares = (x[:, None] * y).flatten(0, 1)
        cells = ((low[0] * side + low[1]).long() + self.corners).flatten()
        mass = points.new_zeros(side * side).scatter_add_(0, cells, shares.flatten())
        # One axis at a time, to skip the rows that only hold the padding.
        waves = torch.fft.fft(torch.fft.rfft(mass.view(side, side), 2 * side), 2 * side, dim=0)
        torch.view_as_real(waves).mul_(self.spectrum[..., None])
        field = torch.fft.irfft(torch.fft.ifft(waves, dim=0)[:side])[:, :side]
        total = (field.flatten() @ mass - count * self.own).clamp(min=1e-9)
        self.crowding = total / count  # the mean Σq at a point
        slopes = (
            pad(field[:-2] - field[2:], (0, 0, 1, 1)),
            pad(field[:, :-2] - field[:, 2:], (1, 1)),
        )
        found = [(s.flatten().index_select(0, cells).view(4, -1) * shares).sum(0) for s in slopes]
        return torch.stack(found) * (count / (4 * self.cell * total))
