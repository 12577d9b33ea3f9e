"""The command `rows`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import asknext
from asknext.cli.cluster import Jobs, Scheduler, cluster
from asknext.cli.job import Output, Report, Seed, Threads
from asknext.cli.mixture_options import Columns, Components, CovarianceForm, counts_in, names_in
from asknext.cli.options import INPUT
from asknext.cli.outputs import deliver, write_report
from asknext.cli.terminal import progress_bars, say
from asknext.support.errors import listing

EXAMPLE = "pool.parquet -k 1200 -o rows.csv"


def rows(
    pool: Annotated[list[Path], Argument(help="CSV or Parquet files, or folders of them."), INPUT],
    k: Annotated[int, Option("-k", metavar="N", help="How many rows to keep.")],
    criterion: Annotated[str, Option(metavar="NAME", help="One of {rows.selection:ROW_CRITERIA}.")] = "herding",
    columns: Columns = None,
    components: Components = None,
    covariance: CovarianceForm = None,
    pilot: Annotated[int | None, Option(metavar="N", help="Random rows that start the closed loop.")] = None,
    batch: Annotated[int | None, Option(metavar="N", help="Rows in each round of the loop.", show_default="50")] = None,
    stop_entropy: Annotated[
        float | None, Option(metavar="H", help="End the loop below this.", show_default="0.001")
    ] = None,
    sweeps: Annotated[int | None, Option(metavar="N", help="Gibbs sweeps for each K.", show_default="10000")] = None,
    modes: Annotated[int | None, Option(metavar="N", help="Explanations kept for each K.", show_default="2")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    threads: Threads = None,
    output: Output = None,
    report: Report = None,
) -> None:
    """Choose the few rows that stand for a huge table."""
    from asknext.support.runtime import limited_threads

    with cluster(jobs, scheduler) as client, limited_threads(threads), progress_bars():
        chosen = asknext.select_rows(
            pool,
            k,
            criterion=criterion,
            columns=names_in(columns),
            components=counts_in(components),
            covariance=covariance,
            pilot=pilot,
            batch=batch,
            stop_entropy=stop_entropy,
            sweeps=sweeps,
            modes=modes,
            client=client,
            rng=seed,
        )
    deliver(chosen.to_frame(), output)
    for size, rivals in chosen.rounds:
        ranked = sorted(zip(rivals.probabilities, (len(model.weights) for model in rivals.models), strict=True))[::-1]
        models = ", ".join(f"K={count} ({probability:.2f})" for probability, count in ranked[:4])
        say(f"{size:,} rows: entropy {rivals.entropy:.3f}; {models}")
    if chosen.rounds and len(chosen) < min(k, chosen.pool_rows):
        say("note: the loop stopped early, since the entropy is low; --stop-entropy 0 goes on to k rows")
    say(f"{chosen.summary()} Columns: {listing(chosen.columns)}.")
    write_report(report, lambda pages: pages.of_rows(chosen))
