"""A recording with a map for each frame, from which a training is shown and replayed."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary, ref

from explorer.maps.mapper import Map, Mapper
from explorer.maps.settling import Settling, settling_of
from explorer.recommenders.base import Recommender
from explorer.training.recording import Recording, Snapshot, least_missed

MOST_FRAMES = 80
FEWEST_SNAPSHOTS = 4
MOST_BYTES = 160_000_000  # of snapshots


@dataclass(frozen=True, eq=False)
class Frame:
    step: int
    map: Map | None
    snapshot: Snapshot  # of this step, or, where that took too much room, of an earlier one


class Replay(Recording):
    def __init__(self, after: "Replay | None" = None) -> None:
        """Its map starts as noise, or goes on from that of the replay that it comes `after`."""
        super().__init__()
        self.frames: list[Frame] = []
        self.last_map: Settling | None = None  # of the weights that were kept
        self._mapper: Mapper | None = after._mapper if after else None

    def capture(self, model: Recommender, step: int) -> None:
        """Keep a frame, unless this step has its own. When there are too many, thin them out."""
        self._read_losses()
        same = next((frame for frame in self.frames if frame.step == step), None)
        if same and same.snapshot.step == step:
            return
        snapshot, vectors = Snapshot.take(model, step)
        flat = same.map if same else None
        if vectors and not flat:
            self._mapper = self._mapper or Mapper(model.graph, model.device)
            flat = self._mapper.follow(vectors, self.step / max(1, self.total))
        others = (frame for frame in self.frames if frame is not same)
        frames = sorted([*others, Frame(step, flat, snapshot)], key=lambda frame: frame.step)
        self.frames = _thinned(frames, step)

    def finish(self, model: Recommender, step: int) -> None:
        """Take in the model that was kept. Its map settles from the last frame, once it is seen."""
        self.capture(model, step)
        if self._mapper:
            self.last_map = settling_of(model, mapper=self._mapper)
            _replays[model] = ref(self)

    def snapshot_before(self, step: int) -> Snapshot | None:
        earlier = (frame.snapshot for frame in reversed(self.frames))
        return next((snapshot for snapshot in earlier if snapshot.step < step), None)


_replays: WeakKeyDictionary[Recommender, ref[Replay]] = WeakKeyDictionary()


def frames_of(model: Recommender) -> list[Frame]:
    """Those of the training that made this model, while its replay is kept."""
    replay = _replays[model]() if model in _replays else None
    return replay.frames if replay else []


def _thinned(frames: list[Frame], keep: int) -> list[Frame]:
    if len(frames) > MOST_FRAMES:
        del frames[least_missed([frame.step for frame in frames], keep)]
    snapshots = list(dict.fromkeys(frame.snapshot for frame in frames))
    if len(snapshots) <= max(FEWEST_SNAPSHOTS, MOST_BYTES // max(1, snapshots[-1].size)):
        return frames
    place = least_missed([snapshot.step for snapshot in snapshots], keep)
    earlier, dropped = snapshots[place - 1 : place + 1]
    return [
        replace(each, snapshot=earlier) if each.snapshot is dropped else each for each in frames
    ]
