"""The command line's verbs and flags."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paperrun.common.errors import InputError

# {verb: the flags that are its own}, where "" runs what the words describe.
FLAGS = {
    "": ("--multirun", "--cfg", "--resolve", "--allow-code"),
    "list": (),
    "runs": ("--sort", "--watch", "--json"),
    "report": ("--out", "--metrics", "--label", "--digits", "--percent", "--all-settings", "--wandb", "--pool-code"),
    "export": ("--out", "--allow-code"),
    "clean": ("--yes", "--also"),
    "fetch": ("--multirun", "--allow-code"),
    "completion": (),
}
SHARED_FLAGS = ("--dry-run", "--config-dir", "--help", "--version")
VERBS = tuple(filter(None, FLAGS))

_USAGE = """paperrun [-m] [--dry-run] [KEY=VALUE ...]
       paperrun list [NAME ...]
       paperrun runs [DIR ...] [KEY=VALUE ...] [--sort KEY] [--watch] [--json]
       paperrun report DIR ... [--metrics A,B] [--label NAME=TEXT] [--digits N]
       paperrun export DIR [--out DIR]
       paperrun clean [DIR ...] [--yes]
       paperrun fetch [-m] DATA|MODEL|KEY=VALUE ...
       paperrun completion bash|zsh"""

_EXAMPLES = """examples:
  paperrun method=emo                                   train and test on the method's default data
  paperrun method=emo --help                            that method's options
  paperrun method=emo data=text_file data.path=my.txt   on your own data
  paperrun -m method=emo,mle data=wikitext seed=0,1,2   a sweep, with a report
  paperrun experiment=emo/claim --dry-run               its jobs, downloads, time, memory and disk
  paperrun runs status=failed,killed                    what went wrong, and why
  paperrun resume=DIR                                   continue a run or a sweep
  paperrun from_run=DIR stage=predict data.path=new.txt use a trained model, or a sweep's best

common keys (`paperrun list options` explains them):
  method, data, experiment   see `paperrun list`
  scale=smoke|quick|paper    stage=fit|test|predict    logger=csv|wandb|tensorboard
  optimizer=sgd|adam|adamw   scheduler=cosine|linear|constant|plateau   callbacks=[ema,early_stopping]
  hardware=auto|cpu|gpu|ddp|fsdp|multinode|slurm
  seed, tags, note, export, method.model, method.lr, trainer.max_steps, data.batch_size, data.eval_limit,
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
        add_help=False,
        **settings,
    )
    add, switch = made.add_argument, "store_true"
    add("words", nargs="*", help=argparse.SUPPRESS)
    add("-h", "--help", action=switch, help="show this, or after method=, data= or experiment=, their options")
    add("--version", action=switch, help="print the version")
    add("-m", "--multirun", action=switch, help="sweep over comma-separated values")
    add("--dry-run", action=switch, help="say what the command would do, download and cost, and leave no run")
    add("-cd", "--config-dir", action="append", default=[], type=Path, metavar="DIR", help="add your own configs")
    add("-c", "--cfg", choices=["job"], help="print each job's resolved config and stop")
    add("--resolve", action=switch, help=argparse.SUPPRESS)
    add("--allow-code", action="append", default=[], metavar="PACKAGE", help="let a stored run import from it")

    add = made.add_argument_group("runs (KEY=A,B and KEY!=A filter by status, tags, sweep or any option)").add_argument
    add("--sort", metavar="KEY", help="score, size, age, progress or any option; --sort=-KEY reverses")
    add("--watch", action=switch, help="redraw until nothing is running")
    add("--json", action=switch, help="print a list for programs")

    add = made.add_argument_group("report").add_argument
    add("--out", type=Path, metavar="DIR", help="where to write, also for export")
    add("--metrics", metavar="A,B", help="the table's metrics; the first ranks the methods")
    add("--label", action="append", default=[], metavar="NAME=TEXT", help="rename a method, data set or metric")
    add("--digits", metavar="N", help="decimals in the table: one number, or one for each metric")
    add("--percent", metavar="A,B", help="metrics to show times 100")
    add("--all-settings", action=switch, help="compare every setting, as for an ablation, and choose none")
    add("--wandb", action=switch, help="also send it to W&B, with a dashboard")
    add("--pool-code", action=switch, help="pool runs from before and after an edit to a method")

    add = made.add_argument_group("clean").add_argument
    add("--yes", action=switch, help="delete what is shown")
    add("--also", metavar="KINDS", help="exports, downloads, or both with a comma")
    return made


def parse(typed: Sequence[str], **settings: Any) -> tuple[argparse.Namespace, list[str]]:
    """The arguments, and the flags that are unknown."""
    if typed[:2] == ["completion", "line"]:
        return argparse.Namespace(**vars(parser().parse_args([])) | {"words": [*typed[:2], typed[-1]]}), []
    return parser(**settings).parse_known_intermixed_args(list(map(_as_setting, typed)))


def _as_setting(word: str) -> str:
    """`wandb agent` writes a setting as --method.lr=0.01, and its value as Python prints it."""
    flag, equals, value = word.partition("=")
    is_flag = flag in SHARED_FLAGS or any(flag in flags for flags in FLAGS.values())
    if not equals or is_flag or not re.fullmatch(r"--[+~]*\w[\w./]*", flag):
        return word
    return f"{flag[2:]}={'null' if value == 'None' else value}"


def refuse_stray_flags(arguments: argparse.Namespace, verb: str) -> None:
    for owner, flags in FLAGS.items():
        for flag in flags:
            if getattr(arguments, flag[2:].replace("-", "_")) and flag not in FLAGS[verb]:
                raise InputError(f"{flag} belongs to `paperrun {owner or 'KEY=VALUE'}`. See --help.")
