"""Progress on a terminal."""

from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

# Seconds. Work that ends sooner would only flicker.
PATIENCE = 0.5


class Bars(Progress):
    """The first line runs throughout, so that work with no steps to count is seen to be alive."""

    def __init__(self) -> None:
        words, count = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[count]}")
        columns = SpinnerColumn("line"), words, BarColumn(24), count, TimeElapsedColumn()
        super().__init__(*columns, console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False)
        self.add_task("Working", total=None, count="")

    def refresh(self) -> None:
        """Left to the timer: an inner loop may begin thousands of times."""

    def get_renderables(self) -> Iterator[RenderableType]:
        yield self.make_tasks_table(task for task in self.tasks if (task.elapsed or 0) >= PATIENCE)

    def report(self, steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        total = total or length_hint(steps) or None
        of = f" of {total:,}" if total else ""
        task = self.add_task(description, total=total, count=f"0{of}")
        try:
            for done, step in enumerate(steps, 1):
                yield step
                self.update(task, completed=done, count=f"{done:,}{of}")
        finally:
            self.remove_task(task)
