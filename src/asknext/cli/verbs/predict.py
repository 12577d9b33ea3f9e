from asknext.cli.job import Job
from asknext.cli.outputs import deliver, write_report
from asknext.cli.records import Load, Verb
from asknext.cli.terminal import progress_bars


def predict(job: Job, load: Load, /) -> None:
    with progress_bars():
        table = (model := load()).predict().reset_index()
    deliver(table, job.output, [] if table.known.any() else ["known"])
    write_report(job.report, lambda pages: pages.of_estimates(model, table, job.assumptions))


VERB = Verb(predict, "--known plan.csv")
