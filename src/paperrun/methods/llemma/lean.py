"""Checks tactic proofs with the plain Lean 4 binary, many to a confined process."""

import bisect
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from paperrun.common.errors import InputError
from paperrun.methods.llemma.processes import Confinement, output_of
from paperrun.methods.llemma.search import Outcome
from paperrun.options import Count, Options, Positive

HEADER = """set_option autoImplicit false
set_option maxHeartbeats 20000
notation "\u2115" => Nat
notation "\u2124" => Int
notation "\u211a" => Rat"""
_STANDARD_AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
# What would end the proof and start a command, hide the lines after it, or run a program.
_NOT_A_TACTIC = re.compile(
    r"#|/-|@\[|\b(?:axiom|theorem|lemma|def|instance|macro\w*|syntax|notation|elab\w*|by_elab|run_\w+|set_option"
    r"|namespace|section|end|variable|attribute|unsafe|IO|Lean)\b"
)
_NAME = re.compile(r"\s*(?:(?:theorem|lemma)\s+[^\s(\[{:]+|example\b)")
_FAILED = Outcome("failed")
# Prints what a launcher such as elan or `lake env` has started: the binary, its search path and its arguments.
_WHERE_IT_RUNS = r"""#eval show IO Unit from do
  let modules := (← IO.getEnv "LEAN_PATH").getD ""
  let words ← IO.FS.readFile "/proc/self/cmdline"
  IO.println ("\x00".intercalate ["", toString (← IO.appPath), modules, words])
"""
_PRINTED_BYTES = 2**30


class LeanOptions(Options):
    command: Annotated[tuple[str, ...], Field(min_length=1)] = ("lean",)
    # Where the command is started, such as a Lake project with Mathlib.
    project_path: str | None = None
    header: str | None = None
    # Of one process.
    seconds: Positive = 120
    memory_mb: Count = 8000


def find_program(name: str) -> str | None:
    """On the PATH, or where `make lean` puts it."""
    return shutil.which(name) or shutil.which(name, path=Path(sys.prefix, "lean", "bin"))


def has_name(statement: str) -> bool:
    return bool(_NAME.match(statement))


def _resolved(command: Sequence[str], options: LeanOptions) -> tuple[list[str], Confinement]:
    """The binary and arguments that the user's `command` comes down to, and what they need to read.

    Launchers start other programs, write locks and may download, so they run once, on our own text alone.
    """
    _, said = output_of([*command, "--stdin"], _WHERE_IT_RUNS, options.seconds, cwd=options.project_path)
    try:
        _, binary, lean_path, _, *arguments, _, _ = said.split("\0")
    except ValueError:
        raise InputError(f"method.proofs.lean.command does not start Lean 4: {said.strip()[:300]}") from None
    modules = [str(Path(options.project_path or "", entry).absolute()) for entry in lean_path.split(":") if entry]
    variables = {"LEAN_PATH": ":".join(modules)} if modules else {}
    readable = [str(Path(binary).parents[1] / "lib"), *modules]
    return [binary, *arguments], Confinement(readable, variables, {"FSIZE": _PRINTED_BYTES})


class Lean:
    def __init__(self, options: LeanOptions | None = None) -> None:
        self.options = options or LeanOptions()
        if not (program := find_program(self.options.command[0])):
            raise InputError(
                f"Proof search needs {self.options.command[0]!r}. Run `make lean`, or set method.proofs.lean.command."
            )
        if self.options.project_path and not Path(self.options.project_path).is_dir():
            raise InputError(f"method.proofs.lean.project_path={self.options.project_path} is not a folder.")
        flags = ["--json", "--stdin", "-j1", f"-M{self.options.memory_mb}", "-DmaxErrors=1000000"]
        # Otherwise a name that the header lacks, such as π, becomes a variable, and the theorem another one.
        flags.append("-DautoImplicit=false")
        command, self.confinement = _resolved([str(Path(program).absolute()), *self.options.command[1:]], self.options)
        self.confinement.require([command[0], "--version"], "proofs")
        self.command = self.confinement.around([*command, *flags])
        self.header = self.options.header or HEADER
        if self.check([("theorem simple : True", ("trivial",))]) != [Outcome("proved")]:
            messages, said = self._messages(self.header)
            raise InputError(
                f"Lean does not prove True under this header: {(messages[0]['data'] if messages else said)[:300]}"
            )

    def _messages(self, source: str) -> tuple[list[dict[str, Any]], str]:
        """Those that Lean gave within its time, and all that it printed."""
        options = self.options
        _, said = output_of(
            self.command, source, options.seconds, cwd=options.project_path, env=self.confinement.variables
        )
        messages = []
        for line in said.split("\n"):
            with suppress(ValueError):
                if line.startswith("{"):
                    messages.append(json.loads(line))
        return messages, said

    def check(self, attempts: Sequence[tuple[str, Sequence[str]]]) -> list[Outcome]:
        """Without tactics, the outcome is the theorem's first state, or a failure if Lean cannot read it."""
        outcomes = [_FAILED] * len(attempts)
        pending = [at for at, (_, tactics) in enumerate(attempts) if not any(map(_NOT_A_TACTIC.search, tactics))]
        while pending:
            found = self._check_together([attempts[at] for at in pending])
            # An attempt that hangs, crashes or swallows the rest of the file fails, and those after it go again.
            reached = found.index(None) if None in found else len(found)
            for at, outcome in zip(pending[:reached], found, strict=False):
                outcomes[at] = outcome or _FAILED
            pending = pending[reached + 1 :]
        return outcomes

    def _check_together(self, attempts: Sequence[tuple[str, Sequence[str]]]) -> list[Outcome | None]:
        lines = self.header.split("\n")
        starts = []
        for number, (statement, tactics) in enumerate(attempts):
            starts.append(len(lines) + 1)
            body = textwrap.indent("\n".join(tactics or ["skip"]), "  ")
            named = _NAME.sub(f"theorem attempt_{number}", statement, 1)
            lines += f"{named} := by\n{body}\n#print axioms attempt_{number}".split("\n")
        by_attempt: list[list[dict[str, Any]]] = [[] for _ in attempts]
        for message in self._messages("\n".join(lines) + "\n")[0]:
            if number := bisect.bisect(starts, message["pos"]["line"]):
                by_attempt[number - 1].append(message)
        return [
            _outcome(messages, end - 1) for messages, end in zip(by_attempt, [*starts[1:], len(lines) + 1], strict=True)
        ]


def _outcome(messages: list[dict[str, Any]], last_line: int) -> Outcome | None:
    """None if Lean never reached the attempt's last line. Silence is no proof: `sorry` gives only a warning."""
    closing = [message["data"] for message in messages if message["pos"]["line"] == last_line]
    if not closing:
        return None
    if errors := [message for message in messages if message["severity"] == "error"]:
        is_open = len(errors) == 1 and errors[0].get("kind") == "Tactic.unsolvedGoals"
        return Outcome("open", errors[0]["data"].partition("\n")[2].strip()) if is_open else _FAILED
    said = re.fullmatch(
        r"'attempt_\d+' (?:does not depend on any axioms|depends on axioms: \[(.*)\])\s*", closing[-1], re.DOTALL
    )
    return Outcome("proved") if said and set(re.findall(r"[^,\s]+", said[1] or "")) <= _STANDARD_AXIOMS else _FAILED
