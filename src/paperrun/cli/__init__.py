"""Arguments in, exit status out. Imports stay inside the branches, so that help and listing are instant."""

import argparse
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from paperrun.common.errors import InputError, Interrupted, PaperrunError
from paperrun.configs.catalog import Catalog
from paperrun.runner.records import logs
from paperrun.runner.records.secrets import redact

_USAGE = """paperrun [-m] [KEY=VALUE ...]
       paperrun list [METHOD]
       paperrun report DIR... [--out DIR] [--wandb] [--pool-code]
       paperrun fetch [-m] DATA|MODEL|KEY=VALUE ..."""

_EXAMPLES = """examples:
  paperrun method=emo                                   train and test on the method's default data
  paperrun method=emo data=text_file data.path=my.txt   on your own data
  paperrun -m method=emo,mle data=wikitext seed=0,1,2   a sweep, with a report
  paperrun experiment=emo/claim                         the paper's claim, with verdicts
  paperrun resume=DIR                                   continue a run or a sweep
  paperrun from_run=DIR stage=predict data.path=new.txt use a trained model

common keys:
  method, data, experiment   see `paperrun list`
  scale=smoke|quick|paper    stage=fit|test|predict    logger=csv|wandb|tensorboard
  optimizer=sgd|adam|adamw   scheduler=cosine|linear|constant|plateau   callbacks=[ema,early_stopping]
  hardware=auto|cpu|gpu|ddp|fsdp|multinode|slurm
  seed, method.model, method.lr, trainer.max_steps, data.batch_size, data.eval_limit,
  hydra.run.dir, hydra.sweep.dir, sweep.workers

exit status: 0 done, 2 a mistake in config or input, anything else a failure"""


def parser(**settings: Any) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(
        prog="paperrun",
        usage=_USAGE,
        description="Run ICLR 2024 methods and their baselines.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        **settings,
    )
    add = made.add_argument
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    add("-cd", "--config-dir", action="append", default=[], type=Path, metavar="DIR", help="add your own configs")
    add("-c", "--cfg", choices=["job"], help="print the resolved config and stop")
    add("--resolve", action="store_true", help=argparse.SUPPRESS)
    add("--allow-code", action="append", default=[], metavar="PACKAGE", help="let a stored run import from it")
    add("--out", type=Path, metavar="DIR", help="report: where to write")
    add("--wandb", action="store_true", help="report: also send it to W&B, with a dashboard")
    add("--pool-code", action="store_true", help="report: pool runs from before and after an edit to a method")
    return made


def _dispatch(arguments: argparse.Namespace, command: str) -> int:
    catalog = Catalog(arguments.config_dir)
    verb, *names = arguments.words
    if verb == "list":
        from paperrun.cli.listing import show_list

        return show_list(names, catalog)
    if verb == "fetch":
        from paperrun.cli.fetch import fetch

        return fetch(names, catalog, arguments)
    if verb == "report":
        from paperrun.cli.report import report

        return report(names, arguments)
    from paperrun.cli.run import run

    return run(arguments, catalog, command)


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    arguments = parser().parse_intermixed_args(argv)
    if not arguments.words:
        parser().print_help(sys.stderr)
        return InputError.exit_status
    logs.quiet_libraries()
    try:
        with logs.to_terminal():
            return _dispatch(arguments, redact(shlex.join(["paperrun", *argv])))
    except PaperrunError as error:
        print(f"error: {redact(str(error))}", file=sys.stderr)
        return error.exit_status
    except (Interrupted, KeyboardInterrupt) as stop:
        print("interrupted", file=sys.stderr)
        return getattr(stop, "exit_status", 128 + signal.SIGINT)


def entry_point() -> NoReturn:
    try:
        status = main()
        sys.stdout.flush()
    except BrokenPipeError:
        # `paperrun list | head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    sys.exit(status)
