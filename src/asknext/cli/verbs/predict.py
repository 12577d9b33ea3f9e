from asknext.cli.job import Job
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars, say
from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.models import Model
from asknext.support.errors import InputError, warn


def predict(job: Job, load: Load, /) -> None:
    with progress_bars():
        table = (model := load()).predict().reset_index()
        measured = _measured(job, model)
    deliver(table, job.output, [] if table.known.any() else ["known"])
    if measured:
        say(measured)
    write_report(job.report, lambda pages: pages.of_estimates(model, table, measured, job.assumptions))


def _measured(job: Job, model: Model) -> str:
    """What `estimate` says of this table, if it can."""
    if not model.known.sampled.any() or isinstance(model, MeasuresFigure):
        return ""
    try:
        return str(model.estimate(items=job.terms).attrs["summary"])
    except InputError as error:
        warn(f"the table could not be measured: {error}")
        return ""


VERB = Verb(predict, "--known plan.csv")
