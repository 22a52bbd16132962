"""`paperrun completion bash|zsh` prints a script, which asks `paperrun completion line TEXT` for the choices."""

import contextlib
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

from paperrun.cli.arguments import FLAGS, SHARED_FLAGS, VERBS
from paperrun.common.errors import InputError
from paperrun.configs.catalog import GROUPS, Catalog
from paperrun.configs.explanations import common_options, options_of

# Bash cuts a word at = and :, and replaces only its last piece. Where nothing is offered, it completes a path.
_BASH = r"""_paperrun() {
    local line=${COMP_LINE:0:COMP_POINT} IFS=$'\n'
    local word=${line##* }
    COMPREPLY=($("$1" completion line -- "$line" 2>/dev/null))
    local head=${word%"$2"}
    COMPREPLY=("${COMPREPLY[@]#"$head"}")
    if [[ ${#COMPREPLY[@]} == 1 && ${COMPREPLY[0]} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _paperrun paperrun"""
_ZSH = r"""_paperrun() {
    local -a found
    found=(${(f)"$($words[1] completion line -- "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    if (( $#found )); then
        compadd -Q -S '' -- ${(M)found:#*=}
        compadd -Q -- ${found:#*=}
    else
        compset -P '*='
        _files
    fi
}
compdef _paperrun paperrun"""
_VALUES = {
    "scale": ("smoke", "quick", "paper"),
    "stage": ("fit", "test", "predict"),
    "export": ("auto", "none", "adapter", "model", "both"),
}
_FILLED_IN = ("origin", "arm", "departures")


def completion(words: Sequence[str]) -> int:
    match words:
        case ["bash"]:
            print(_BASH)
        case ["zsh"]:
            print(_ZSH)
        case ["line", line]:
            with contextlib.suppress(InputError):
                print(*choices(line), sep="\n", end="")
        case _:
            raise InputError('Name your shell, bash or zsh, as in: eval "$(paperrun completion bash)"')
    return 0


def choices(line: str) -> list[str]:
    """Whole words that the last word of `line` may become."""
    *earlier, word = [*line.split()[1:], *([""] if line.endswith(" ") else [])] or [""]
    folders = [Path(name) for flag, name in itertools.pairwise(earlier) if flag in ("-cd", "--config-dir")]
    return sorted({found for found in _offered(earlier, word, Catalog(folders)) if found.startswith(word)})


def _offered(earlier: list[str], word: str, catalog: Catalog) -> Iterable[str]:
    verb = next((one for one in earlier if one in VERBS), "")
    if word.startswith("-"):
        return (*FLAGS.get(verb, ()), *SHARED_FLAGS)
    if verb in ("runs", "clean", "report", "export") or earlier[-1:] in (["-cd"], ["--config-dir"]):
        return ()
    if verb == "completion":
        return ("bash", "zsh")
    key, equals, value = word.partition("=")
    if equals:
        values = catalog.names(key) if key in GROUPS or catalog.is_part(key) else _VALUES.get(key, ())
        listed = word.removesuffix(value.rpartition(",")[2])
        return (listed + name for name in values)
    if verb == "list":
        return (*GROUPS, "options", *(name for group in GROUPS for name in catalog.names(group)))
    names = catalog.names("data") if verb == "fetch" else () if earlier else VERBS
    return (*names, *(f"{key}=" for key in _keys(earlier, catalog) if key not in _FILLED_IN))


def _keys(earlier: list[str], catalog: Catalog) -> list[str]:
    """With the options of the method, the data and the other configs that have been chosen so far."""
    typed = [(key, name) for key, _, names in (word.partition("=") for word in earlier) for name in names.split(",")]
    chosen = [(key, name) for key, name in typed if key in GROUPS and name in catalog.names(key)]
    keys = [*GROUPS, *common_options(catalog), "hydra.run.dir", "hydra.sweep.dir"]
    for method in [name for key, name in chosen if key == "method"]:
        parts = catalog.parts_of(method)
        keys += parts
        chosen += parts.items()
        if "data" not in dict(typed) and (data := catalog.default_data(method)):
            chosen.append(("data", data))
    return [*keys, *(key for group, name in chosen for key in options_of(catalog, group, name))]
