"""The sweep: make a run of every candidate by the one protocol, and repeat some with more seeds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from threading import Event
from typing import Any

from explorer.comparison.bench import Bench
from explorer.comparison.comparison import Comparison
from explorer.comparison.outside import outside_rows
from explorer.comparison.request import Sweep
from explorer.comparison.results import Repeat, Row
from explorer.comparison.schedule import Schedule
from explorer.datasets.load import Loaded, unpacked
from explorer.errors import InputError, Stopped, note
from explorer.graph.graph import Graph
from explorer.graph.ids import some_of
from explorer.graph.split import Split, SplitKind
from explorer.progress import Progress
from explorer.runs.run import Run
from explorer.training.executor import Executor, SideBySide


def compare(
    graph: Graph | Loaded,
    sweep: Sweep | None = None,
    *,
    split: SplitKind | Split = "auto",
    test: Graph | Loaded | None = None,
    lists: Any = (),
    source: Sequence[str] = (),
    runs: Iterable[Run] = (),
    executor: Executor | None = None,
    stop: Event | None = None,
    report: Callable[[Comparison], None] | None = None,
    progress: Progress | None = None,
    **chosen: Any,
) -> Comparison:
    """Tune models alike on one split of the graph, and score them and any outside lists.

    Args:
        graph: A graph, or what `load` returned, which brings its own split and test.
        sweep: What to compare, and with how much effort.
        split: "auto", "time", "random", "date", or a day such as "2011-11-09".
        test: Edges to test on, in place of a part of `graph`.
        lists: Outside lists, as for `evaluate`: one source, a list of them, or a dict by title.
            They need `test` or a day.
        source: DATA and its options as command words, for the runs' records.
        runs: Runs that are already made. One with a row's very inputs is not trained again.
        executor: Where the trainings run; by default, here.
        stop: Setting it ends the sweep, and keeps what finished. So does an interrupt.
        report: Receives the comparison so far after every training.
        progress: In place of `report`, a `Progress`. It also receives a `Training` for each step.
        **chosen: Fields of `Sweep`, such as `models=["blend"]` or `at=[10, 20]`.
    """
    sweep = replace(sweep or Sweep(), **chosen)
    bench = Bench.of(*unpacked(graph, split, test), sweep)
    start = Comparison(sweep, bench, outside=outside_rows(lists, bench, sweep.at))
    if sweep.allow_repeats:
        row = Row("Buy it again", (Repeat.of(bench.test, bench.buy_it_again()),))
        start = replace(start, buy_it_again=row)
    candidates = sweep.candidates(bench.edges.sized_by)
    titles = [each.title for each in candidates] + [row.title for row in start.rows]
    if twice := [title for title in titles if titles.count(title) > 1]:
        raise InputError(f'Two rows would have the title "{twice[0]}". Rename the model or file.')
    if sweep.against is not None and not start.titles_named(sweep.against, candidates):
        raise InputError(f'No row is "{sweep.against}". There are {some_of(titles, len(titles))}.')

    def listener(_: str, __: float | None, so_far: object) -> None:
        if report and isinstance(so_far, Comparison):
            report(so_far)

    progress = (progress or Progress(listener)).stopped_by(stop)
    on_cluster = executor is not None and type(executor) is not Executor
    schedule = Schedule(start, source, progress, on_cluster)
    running = executor if executor and on_cluster else SideBySide()
    try:
        schedule.report()
        schedule.reuse(runs)
        for outcome in running.run(bench, schedule.next_task, progress.stop):
            schedule.take(outcome)
    except Stopped:
        pass
    except KeyboardInterrupt:
        if not schedule.so_far.best_depth:
            raise
        note("Interrupted. What had finished is kept.")
    return schedule.so_far
