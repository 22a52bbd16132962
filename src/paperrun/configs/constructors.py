"""Lets a module or datamodule be made with only the arguments that differ from its config file."""

import inspect
from abc import ABCMeta
from dataclasses import dataclass
from typing import Any

from paperrun.common.errors import InputError
from paperrun.configs.defaults import builtin, default_config, names_by_class
from paperrun.store.identity import Config
from paperrun.store.roles import without_roles

_NOT_ARGUMENTS = ("_target_", "name", "kind", "about", "identical_rows")


def arguments_in(section: Config) -> Config:
    """Without the values that are still to be given."""
    return {
        key: value
        for key, value in without_roles(section).items()
        if key not in _NOT_ARGUMENTS and not (isinstance(value, str) and value == "???")
    }


def numbers_on(made: Any) -> Config:
    """Its attributes that have an option's name, which users and Lightning's tuner set, as in `module.lr = 0.1`."""
    return {key: value for key in made.config_section if isinstance(value := vars(made).get(key), int | float)}


@dataclass
class DirectCall:
    """What a caller wrote, as in `TuSet("mutag", batch_size=64)`."""

    # The built-in config that has the defaults.
    name: str | None
    options: Config
    scale: str | None = None


class Configured(ABCMeta):
    """Calling such a class fills in the defaults of its config.

    The instance has its whole config as `config_section`, what the caller wrote as `direct_call`, and as
    `known_numbers` what `numbers_on` gave before any edit.
    """

    # "method" or "data"
    config_group: str

    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        parameters = cls._parameters()
        names = cls._config_names()
        if names and arguments and isinstance(arguments[0], str):
            options["name"], arguments = arguments[0], arguments[1:]
        positional = [name for name, found in parameters.items() if found.kind is not found.KEYWORD_ONLY]
        if len(arguments) > len(positional):
            raise TypeError(f"{cls.__name__} takes its options by name.")
        options |= dict(zip(positional, arguments, strict=False))
        name, scale = (None if key in parameters else options.pop(key, None) for key in ("name", "scale"))
        asked = DirectCall(cls._chosen(name, names, is_needed=not parameters.keys() <= options.keys()), options, scale)
        made = cls.of_section(cls._section(asked))
        made.direct_call = asked
        return made

    def of_section(cls, section: Config, arguments: Config | None = None) -> Any:
        """With the section's options and no others. `arguments` has them with any nested `_target_` built."""
        made = super().__call__(**(arguments_in(section) if arguments is None else arguments))
        made.config_section = {"name": cls.__name__} | section | {"_target_": f"{cls.__module__}.{cls.__qualname__}"}
        made.known_numbers = numbers_on(made)
        return made

    def _section(cls, asked: DirectCall) -> Config:
        method, data = (asked.name, None) if cls.config_group == "method" else (None, asked.name)
        return default_config(method, data, asked.scale or "quick", {cls.config_group: asked.options})[cls.config_group]

    def _config_names(cls) -> list[str]:
        """Its own, or else those of the nearest built-in class that it extends."""
        known = names_by_class(cls.config_group)
        return next(filter(None, (known.get(f"{base.__module__}.{base.__qualname__}") for base in cls.__mro__)), [])

    def _chosen(cls, name: str | None, names: list[str], *, is_needed: bool) -> str | None:
        if name is None and len(names) > 1:
            catalog = builtin()
            if cls.config_group == "method":
                main = [one for one in names if "baseline_of" not in catalog.read("method", one)["method"]["about"]]
            else:
                by_default = set(map(catalog.default_data, catalog.names("method")))
                main = [one for one in names if one in by_default]
            if len(main) == 1 or not is_needed:
                return main[0] if len(main) == 1 else None
        elif name is None or name in names:
            return name or next(iter(names), None)
        raise InputError(f"Say which {cls.__name__} it is, by a first argument among: {', '.join(names)}.")

    def _parameters(cls) -> dict[str, inspect.Parameter]:
        """Through the constructors that hand `**options` on to their base."""
        parameters: dict[str, inspect.Parameter] = {}
        for base in cls.__mro__:
            if isinstance(base, Configured) and "__init__" in vars(base):
                _, *own = inspect.signature(vars(base)["__init__"]).parameters.values()
                named = [found for found in own if found.kind not in (found.VAR_KEYWORD, found.VAR_POSITIONAL)]
                parameters |= {found.name: found for found in named if found.name not in parameters}
                if not any(found.kind is found.VAR_KEYWORD for found in own):
                    break
        return parameters

    @property
    def __signature__(cls) -> inspect.Signature:
        """For `help` and Jupyter: every option, with its default."""
        defaults: Config = {}
        if names := cls._config_names():
            name = cls._chosen(None, names, is_needed=False) or names[0]
            defaults = arguments_in(cls._section(DirectCall(name, {})))
        return inspect.Signature(
            [
                found.replace(kind=found.KEYWORD_ONLY, default=defaults.get(name, found.default))
                for name, found in cls._parameters().items()
            ]
        )
