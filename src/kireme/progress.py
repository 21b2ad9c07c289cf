"""Progress bars on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, fraction: float, note: str = "") -> None: ...


@contextmanager
def progress_bar(title: str, *, show: bool) -> Iterator[Advance]:
    """Yield a function that takes the fraction done, and a note to show beside the bar."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, quiet=not show)
    with progress.Progress(
        progress.TextColumn("{task.description:<18}"),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}"),
        console=console,
        refresh_per_second=2,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=1.0, note="")
        logged = 0

        def advance(fraction: float, note: str = "") -> None:
            nonlocal logged
            bar.update(task, completed=min(fraction, 1.0), note=note)
            # A log file cannot redraw a line, so it gets a new one at every tenth.
            if not console.is_terminal and logged < int(fraction * 10) < 10:
                logged = int(fraction * 10)
                console.print(bar)

        yield advance
