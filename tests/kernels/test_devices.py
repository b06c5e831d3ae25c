import pytest
import torch

from explorer.errors import InputError
from explorer.kernels.devices import choose_device, explaining_out_of_memory


def test_auto_takes_cuda_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "cpu")] == ["cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no CUDA device"):
        choose_device("cuda")


def test_a_card_that_torchs_build_cannot_use_is_pointed_out(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    monkeypatch.setattr("shutil.which", lambda program: program)
    with pytest.warns(UserWarning, match="built without CUDA"):
        assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match="built without CUDA"):
        choose_device("cuda")


def test_running_out_of_memory_says_what_to_lower():
    with pytest.raises(InputError, match=r"GPU ran out.*Lower"), explaining_out_of_memory():
        raise torch.OutOfMemoryError
    with pytest.raises(InputError, match=r"computer ran out.*Lower"), explaining_out_of_memory():
        torch.empty(2**60, dtype=torch.int8)
    with pytest.raises(RuntimeError, match="size"), explaining_out_of_memory():
        torch.ones(2) + torch.ones(3)
