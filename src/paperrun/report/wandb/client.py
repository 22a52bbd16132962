"""Starts and ends W&B runs without ever asking for a login."""

import logging
import netrc
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlparse

from paperrun.common.errors import first_line
from paperrun.store.links import refuse_links

log = logging.getLogger(__name__)

STEP = "trainer/global_step"
_CONNECT_SECONDS = 20


def _is_logged_in() -> bool:
    import wandb

    if os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE"):
        return True
    server = urlparse(wandb.setup().settings.base_url).netloc
    try:
        return netrc.netrc(os.environ.get("NETRC")).authenticators(server) is not None
    except (OSError, netrc.NetrcParseError):
        return False


def agents_run_id() -> str | None:
    """That of the run which `wandb agent` has started this process for."""
    return os.environ.get("WANDB_RUN_ID") if os.environ.get("WANDB_SWEEP_ID") else None


def group_of(chosen: str | None, sweep_id: str | None) -> str | None:
    return chosen or os.environ.get("WANDB_RUN_GROUP") or sweep_id


def start_run(logger: Mapping[str, Any], directory: Path, *, run_id: str, **identity: Any) -> Any:
    """Online if the user is logged in and the server answers, and offline otherwise."""
    import wandb

    def start(mode: Literal["online", "offline", "disabled"]) -> Any:
        ours = wandb.Settings(
            silent=True,
            console="off",
            init_timeout=_CONNECT_SECONDS,
            # The run directory has the provenance, with keys removed; W&B's copy would hold the raw command.
            x_disable_meta=True,
            x_disable_machine_info=mode != "online",
            x_disable_stats=mode != "online",
        )
        return wandb.init(
            project=logger["project"] or settings.project or "paperrun",
            entity=logger["entity"],
            tags=logger["tags"] or None,
            dir=directory,
            id=run_id,
            resume="allow" if mode == "online" else None,
            mode=mode,
            settings=ours,
            **identity,
        )

    refuse_links(directory, ["wandb"])
    # From WANDB_MODE, or what `wandb offline` and `wandb disabled` have noted.
    settings = wandb.setup().settings
    asked = settings.mode
    if asked == "disabled":
        return start("disabled")
    if asked in ("online", "run", "shared") and not logger["offline"]:
        if not _is_logged_in():
            log.info("Not logged in to W&B, so logging offline.")
        else:
            try:
                return start("online")
            except wandb.Error as error:
                log.warning("W&B cannot be reached (%s), so logging offline.", first_line(error))
                wandb.teardown()
    return start("offline")


def media(figures: Sequence[Path], tables: Mapping[str, list[dict[str, Any]]]) -> dict[str, Any]:
    import wandb

    logged = {f"figures/{figure.stem}": wandb.Image(str(figure)) for figure in figures}
    for name, rows in tables.items():
        if rows:
            logged[f"tables/{name}"] = wandb.Table(list(rows[0]), [list(row.values()) for row in rows])
    return logged


def log_model(run: Any, files: Mapping[str, Path], metrics: Mapping[str, float]) -> None:
    """`files` by their names in the artifact."""
    import wandb

    artifact = wandb.Artifact(f"model-{run.id}", type="model", description=run.name, metadata=dict(metrics))
    for name, file in files.items():
        # W&B would otherwise keep two more copies, one to upload from and one in its cache.
        artifact.add_file(str(file), name, skip_cache=True, policy="immutable")
    run.log_artifact(artifact)


def finish_run(run: Any, exit_status: int) -> None:
    """A non-zero status marks the run as failed."""
    import wandb

    if run.offline:
        log.info("To upload to W&B: wandb sync %s", shlex.quote(str(Path(run.dir).parent)))
    elif run.url:
        log.info("W&B: %s", run.url)
    run.finish(exit_code=exit_status)
    # Forked workers end without exit handlers, which would otherwise stop W&B's service.
    wandb.teardown()
