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
    snapshot: Snapshot  # of this step, or of an earlier one if memory was short


class Replay(Recording):
    def __init__(self, after: "Replay | None" = None) -> None:
        """The map starts as noise, or continues from the replay that this one comes `after`."""
        super().__init__()
        self.frames: list[Frame] = []
        self.kept: Frame | None = None  # of the weights that the training ended with
        self.last_map: Settling | None = None  # of the same weights
        self._mapper: Mapper | None = after._mapper if after else None

    def capture(self, model: Recommender, step: int) -> None:
        """Keep a frame for this step, unless it has one. Too many frames are thinned out."""
        self._read_losses()
        if not (self.frames and self.frames[-1].step == step):
            self.frames = _thinned([*self.frames, self._frame(model, step)])

    def finish(self, model: Recommender, step: int) -> None:
        """Record the final model. Its map settles from the last frame, when someone looks at it."""
        self._read_losses()
        self.kept = self._frame(model, step)
        self.frames = self.frames or [self.kept]
        if self._mapper:
            self.last_map = settling_of(model, self._mapper)
            _replays[model] = ref(self)

    def snapshot_before(self, frame: Frame) -> Snapshot | None:
        earlier = (each.snapshot for each in reversed(self.frames) if frame is not self.kept)
        return next((each for each in earlier if each.step < frame.snapshot.step), None)

    def _frame(self, model: Recommender, step: int) -> Frame:
        snapshot, vectors = Snapshot.take(model, step)
        if not vectors:
            return Frame(step, None, snapshot)
        self._mapper = self._mapper or Mapper(model.graph, model.device)
        return Frame(step, self._mapper.follow(vectors, self.step / max(1, self.total)), snapshot)


_replays: WeakKeyDictionary[Recommender, ref[Replay]] = WeakKeyDictionary()


def frames_of(model: Recommender) -> list[Frame]:
    """The frames of the training that made this model, if its replay is still in memory."""
    replay = _replays[model]() if model in _replays else None
    return replay.frames if replay else []


def _thinned(frames: list[Frame]) -> list[Frame]:
    if len(frames) > MOST_FRAMES:
        del frames[least_missed([frame.step for frame in frames])]
    snapshots = list(dict.fromkeys(frame.snapshot for frame in frames))
    if len(snapshots) <= max(FEWEST_SNAPSHOTS, MOST_BYTES // max(1, snapshots[-1].size)):
        return frames
    place = least_missed([snapshot.step for snapshot in snapshots])
    earlier, dropped = snapshots[place - 1 : place + 1]
    return [
        replace(each, snapshot=earlier) if each.snapshot is dropped else each for each in frames
    ]
