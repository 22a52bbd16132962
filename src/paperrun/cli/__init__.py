"""Arguments in, exit status out. Imports stay inside the branches, so that help and listing are instant."""

import argparse
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from paperrun.cli.arguments import VERBS, parse, parser, refuse_stray_flags
from paperrun.common.errors import InputError, Interrupted, PaperrunError
from paperrun.configs.catalog import GROUPS, Catalog
from paperrun.runner.records import logs
from paperrun.runner.records.secrets import redact


def _help(arguments: argparse.Namespace) -> int:
    """The pages of the configs that the words choose, or else the program's own."""
    from paperrun.cli.listing import show_list

    pairs = (word.partition("=") for word in arguments.words)
    chosen = [f"{key}={name}" for key, _, names in pairs if key in GROUPS for name in names.strip("[]").split(",")]
    if chosen:
        return show_list(chosen, Catalog(arguments.config_dir))
    parser().print_help()
    return 0


def _dispatch(arguments: argparse.Namespace, command: str) -> int:
    verb, *names = arguments.words
    refuse_stray_flags(arguments, verb if verb in VERBS else "")
    if verb == "runs":
        from paperrun.cli.runs import show_runs

        return show_runs(names, arguments)
    if verb == "clean":
        from paperrun.cli.clean import clean

        return clean(names, arguments)
    if verb == "completion":
        from paperrun.cli.completion import completion

        return completion(names)
    if verb == "report":
        from paperrun.cli.report import report

        return report(names, arguments)
    catalog = Catalog(arguments.config_dir)
    if verb == "list":
        from paperrun.cli.listing import show_list

        return show_list(names, catalog)
    if verb == "fetch":
        from paperrun.cli.fetch import fetch

        return fetch(names, catalog, arguments)
    if verb == "export":
        from paperrun.cli.export import export

        return export(names, catalog, arguments)
    from paperrun.cli.run import run

    return run(arguments, catalog, command)


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    arguments, unknown = parse(argv)
    if unknown:
        parser().error(f"unrecognized arguments: {redact(' '.join(unknown))}")
    if arguments.version:
        from importlib import metadata

        print(f"paperrun {metadata.version('paperrun')}")
        return 0
    if not (arguments.words or arguments.help):
        parser().print_help(sys.stderr)
        return InputError.exit_status
    logs.quiet_libraries()
    try:
        with logs.to_terminal():
            return _help(arguments) if arguments.help else _dispatch(arguments, redact(shlex.join(["paperrun", *argv])))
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
