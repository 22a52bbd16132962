"""Carries out one job in this process, and leaves its directory true however it ends."""

import logging
import traceback
from contextlib import ExitStack, suppress

from paperrun.common.errors import InputError, Interrupted, PaperrunError, first_line
from paperrun.runner.config import preflight, schema
from paperrun.runner.jobs.job import Job, Outcome
from paperrun.runner.loop.context import RunContext
from paperrun.runner.loop.stages import run_stages
from paperrun.runner.processes import hardware
from paperrun.runner.processes.ranks import Ranks
from paperrun.runner.processes.signals import StopRequest
from paperrun.runner.records import logs
from paperrun.runner.records.record import RunRecord
from paperrun.runner.records.secrets import redact
from paperrun.runner.records.tracking import Tracker, make_tracker
from paperrun.store.lock import exclusive
from paperrun.store.run import RunDirectory

log = logging.getLogger(__name__)


def execute(job: Job) -> Outcome:
    """Every rank of the run calls this. It raises nothing: the outcome says what happened."""
    attempt = _Attempt(job)
    with StopRequest() as stop, ExitStack() as held:
        try:
            attempt.run(stop, held)
            outcome = Outcome("finished", 0, attempt.directory)
        except (Exception, SystemExit, Interrupted) as error:
            outcome = attempt.outcome_of(error, stop)
        with stop.deferred():
            attempt.close(outcome)
    return outcome


class _Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.directory = job.directory
        self.record: RunRecord | None = None
        self.tracker = Tracker()

    def run(self, stop: StopRequest, held: ExitStack) -> None:
        job, options = self.job, schema.parse(self.job.config)
        preflight.check(job.config)
        resolved = hardware.resolve(options)
        ranks = Ranks.connect(gpu=resolved.gpu)
        hardware.set_threads(options, ranks)
        held.enter_context(logs.to_terminal(job.prefix, enabled=ranks.is_first))
        # Under torchrun each rank has drawn a directory name of its own.
        self.directory = ranks.on_first(lambda: job.directory)
        run = RunDirectory(self.directory)

        def open_record() -> str:
            run.refuse_links()
            held.enter_context(exclusive(run.path))
            self.record = RunRecord(job, run)
            self.tracker = make_tracker(options.logger)
            return job.sweep or self.record.provenance.get("sweep") or self.record.provenance["run_id"]

        scope = ranks.on_first(open_record)
        held.enter_context(logs.to_file(run.log_file if ranks.is_first else None))
        log.info(
            "%s on %s (%s, scale=%s, seed=%d) in %s",
            *(options.method.name, options.data.name, options.stage, options.scale, options.seed, run.path),
        )
        show_bar = ranks.is_first and not job.prefix
        run_stages(
            RunContext(options, run, resolved, ranks, stop, self.tracker, self.record, show_bar, scope), job.config
        )
        ranks.disconnect()

    def outcome_of(self, error: BaseException, stop: StopRequest) -> Outcome:
        if self.record is not None and self.record.has_begun and self.record.result["status"] == "finished":
            if self.record.run.read_result()["status"] == "finished":
                return Outcome("finished", 0, self.directory)
        if isinstance(error, PaperrunError):
            return Outcome(
                "failed", error.exit_status, self.directory, redact(str(error)), would_recur=error.would_recur
            )
        if isinstance(error, Interrupted) or stop.signal_number:
            # After a signal, another error is its echo: a peer rank or a loader worker has gone.
            stopped = error if isinstance(error, Interrupted) else Interrupted(stop.signal_number)
            return Outcome("interrupted", stopped.exit_status, self.directory, str(stopped))
        message = f"{type(error).__name__}: {first_line(error)}"
        return Outcome("failed", 1, self.directory, redact(message), redact(traceback.format_exc()), cause=error)

    def close(self, outcome: Outcome) -> None:
        record = self.record
        if record is not None and outcome.status != "finished":
            log.debug("%s", outcome.traceback or outcome.error)
            is_mistake = outcome.exit_status == InputError.exit_status
            if record.is_new and is_mistake and not record.has_begun and self.job.sweep is None:
                record.discard()
            # An attempt that was refused before it began leaves an earlier attempt's result as it was.
            elif record.has_begun or not record.had_begun:
                if outcome.would_recur and not is_mistake:
                    record.result["diverged"] = True
                with suppress(PaperrunError):
                    record.save(outcome.status, outcome.error)
                if not record.has_begun:
                    self.tracker.start(record, from_step=0)
        self.tracker.finish(outcome.exit_status)
