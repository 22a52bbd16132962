"""The layout of a run directory."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from paperrun.common.errors import InputError, first_line
from paperrun.common.files import write_json, write_text
from paperrun.store.formats import FORMAT, read_json
from paperrun.store.identity import Config, differences
from paperrun.store.links import refuse_links
from paperrun.store.lock import exclusive
from paperrun.store.migrations import migrated
from paperrun.store.seal import is_sealed, seal_of

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SEAL_COMMENT = "# seal: "
TRACKER_FOLDERS = ("tensorboard", "wandb")


@dataclass(frozen=True)
class RunDirectory:
    path: Path

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def result_file(self) -> Path:
        return self.path / "result.json"

    @property
    def curves_file(self) -> Path:
        return self.path / "metrics.csv"

    @property
    def items_file(self) -> Path:
        return self.path / "items.json"

    @property
    def log_file(self) -> Path:
        return self.path / "run.log"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def last_checkpoint(self) -> Path:
        return self.checkpoints / "last.ckpt"

    def shard_folder(self, number: int) -> Path:
        return self.checkpoints / f"shards-{int(number)}"

    def shard_folders(self) -> list[int]:
        """Their numbers."""
        endings = (folder.name.removeprefix("shards-") for folder in self.checkpoints.glob("shards-*"))
        return [int(ending) for ending in endings if ending.isdecimal()]

    @property
    def best_checkpoint(self) -> Path:
        return self.checkpoints / "best.ckpt"

    @property
    def seen_rows_file(self) -> Path:
        return self.checkpoints / "seen_rows.npy"

    @property
    def figures(self) -> Path:
        return self.path / "figures"

    @property
    def artifacts(self) -> Path:
        return self.path / "artifacts"

    @property
    def profile(self) -> Path:
        return self.path / "profile"

    def _layout(self) -> tuple[Path, ...]:
        return (
            *(self.result_file, self.config_file, self.curves_file, self.items_file),
            *(self.checkpoints, self.figures, self.artifacts, self.profile, self.log_file),
        )

    def resume_files(self) -> list[Path]:
        """Those that only further training needs."""
        return [path for path in (self.last_checkpoint, *map(self.shard_folder, self.shard_folders())) if path.exists()]

    def written(self) -> list[Path]:
        """The files and folders of a run that are present."""
        return [path for path in self._layout() if path.exists()]

    def read_config(self) -> Config:
        """Plain values. `${...}` is never evaluated, because the directory may be someone else's."""
        try:
            config = yaml.load(self.config_file.read_bytes(), _Loader)
        except (OSError, yaml.YAMLError) as error:
            raise InputError(f"{self.config_file} cannot be read: {first_line(error)}") from error
        if not isinstance(config, dict):
            raise InputError(f"{self.config_file} is not a run's config.")
        return migrated(config)

    def with_its_splits(self, config: Config) -> Config:
        """`config`, which is to continue the run here, under the rule for repeated rows that the run began with."""
        with suppress(InputError):
            if (
                config["data"]["identical_rows"] is None
                and self.read_config().get("data", {}).get("identical_rows") == "unchecked"
            ):
                return config | {"data": config["data"] | {"identical_rows": "unchecked"}}
        return config

    def has_finished(self, config: Config, filled_in: Iterable[str] = ()) -> bool:
        """Whether this very experiment has, apart from the keys that are `filled_in` later."""
        try:
            is_finished = self.read_result().get("status") == "finished"
            return is_finished and differences(self.read_config(), config).keys() <= set(filled_in)
        except InputError:
            # Running it will name what is damaged.
            return False

    def write_config(self, config: Config, *, sealed: bool = True) -> None:
        text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
        write_text(self.config_file, f"{text}{_SEAL_COMMENT}{seal_of(text.encode()) if sealed else ''}\n")

    def relabel(self, config: Config, typed_keys: Iterable[str]) -> None:
        """Give a finished run the tags or the note of `config`, if they were typed."""
        if keys := {"tags", "note"}.intersection(typed_keys):
            with exclusive(self.path):
                self.write_config(self.read_config() | {key: config[key] for key in keys}, sealed=self.is_sealed)

    @property
    def is_sealed(self) -> bool:
        """Whether this user's paperrun wrote the config as it stands."""
        content, _, seal = self.config_file.read_bytes().rpartition(_SEAL_COMMENT.encode())
        return is_sealed(content, seal.decode(errors="replace").strip())

    def refuse_links(self) -> None:
        names = [path.name for path in self._layout()]
        refuse_links(self.path, [*names, *TRACKER_FOLDERS])

    def read_result(self) -> dict[str, Any]:
        """The result, or {} if the run has not written one."""
        return read_json(self.result_file) if self.result_file.exists() else {}

    def write_result(self, result: dict[str, Any]) -> None:
        write_json(self.result_file, result)

    def read_item_scores(self) -> dict[str, list[float | None]]:
        return read_json(self.items_file)["scores"] if self.items_file.exists() else {}

    def write_item_scores(self, scores: dict[str, list[float | None]]) -> None:
        write_json(self.items_file, {"format": FORMAT, "scores": scores})


def new_result(config: Config, provenance: dict[str, Any]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "status": "running",
        "method": config["method"]["name"],
        "data": config["data"]["name"],
        "seed": config["seed"],
        "scale": config["scale"],
        "stage": config["stage"],
        "arm": config["arm"],
        "metrics": {},
        "provenance": provenance,
    }
