"""Products of a tall table with a few vectors."""

import torch
from torch import Tensor

from explorer.kernels.strategy import strategy

_WORTH_ONE_DNN = 1 << 22  # multiplications; it compiles a kernel for each new shape
_SHIFT = 1e-6  # keeps the Gram matrix positive definite where the columns are dependent


def row_products(table: Tensor, few: Tensor) -> Tensor:
    """table @ few.T, without gradients.

    PyTorch multiplies with MKL, which leaves half of an AMD processor's width unused. It convolves
    with oneDNN, which does not, and a 1×1 convolution is the same product.
    """
    if not strategy(table.device).one_dnn or table.numel() * len(few) < _WORTH_ONE_DNN:
        return table @ few.T
    image = table.contiguous()[None, :, None].permute(0, 3, 1, 2)  # a pixel for each row
    filters = few.contiguous()[:, :, None, None]
    product = torch.mkldnn_convolution(image, filters, None, (0, 0), (1, 1), (1, 1), 1)
    return product[0, :, :, 0].T


def orthonormalised(table: Tensor) -> Tensor:
    """Columns with the same span, by Cholesky QR, which is several times quicker than QR.

    Columns that were nearly parallel come out only roughly orthonormal. A second pass mends that.
    """
    gram = (table.T @ table).double()
    gram.diagonal().add_(_SHIFT * gram.trace() + 1e-30)
    return row_products(table, torch.linalg.inv(torch.linalg.cholesky(gram)).float())
