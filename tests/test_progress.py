import pytest

from explorer.errors import Stopped
from explorer.progress import Progress


def test_parts_report_their_share_of_the_whole_and_share_one_stop():
    heard = []
    whole = Progress(lambda *told: heard.append(told))
    inner = whole.part("Ranking", 0.5, 1).part(None, 0, 0.5)
    inner(0.5)
    whole.stop.set()
    inner.report(1, "so far")
    assert heard == [("Ranking", 0.625, None), ("Ranking", 0.75, "so far")]
    with pytest.raises(Stopped):
        inner(1)
