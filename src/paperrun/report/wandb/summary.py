"""A sweep's report as a W&B run, and a dashboard over the sweep's group."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paperrun.common.errors import first_line
from paperrun.report.findings.analysis import Report
from paperrun.report.rendering import tables
from paperrun.report.wandb import client as wandb_client

log = logging.getLogger(__name__)


def dashboard(report: Report, entity: str, project: str, group: str) -> Any:
    """A workspace with the group's curves and final metrics, averaged over seeds."""
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as workspaces

    curves = [panels.LinePlot(title=name, x=wandb_client.STEP, y=[name]) for name in report.curve_names]
    finals = [panels.BarPlot(title=name, metrics=[name]) for name in report.metrics]
    keys = ["arm"] if any(g.runs[0].arm for g in report.groups) else report.varying
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=f"paperrun {group}",
        sections=[
            workspaces.Section(name="Results", panels=finals, is_open=True),
            workspaces.Section(name="Curves", panels=curves, is_open=True),
            workspaces.Section(
                name="Report", panels=[panels.MediaBrowser(media_keys=["tables/summary"])], is_open=True
            ),
        ],
        runset_settings=workspaces.RunsetSettings(
            filters=[workspaces.Metric("Group") == group], groupby=[workspaces.Config(key) for key in keys]
        ),
    )


def upload(report: Report, directory: Path, logger: Mapping[str, Any], sweep_id: str) -> None:
    """Never raises: the report is already on disk."""
    group = str(wandb_client.group_of(logger["group"], sweep_id))
    try:
        run = wandb_client.start_run(
            logger, directory, run_id=f"report-{sweep_id}", name="report", group=group, job_type="report"
        )
        try:
            rows = {
                "summary": tables.summary_rows(report),
                "differences": tables.difference_rows(report),
                "claim": [verdict.as_row() for verdict in report.verdicts],
                "cells": [cell.as_row() for cell in report.cells],
            }
            run.log(wandb_client.media([], rows))
            if run.offline:
                log.info("After syncing, make the dashboard with: paperrun report --wandb %s", directory)
            else:
                log.info("W&B dashboard: %s", dashboard(report, run.entity, run.project, group).save().url)
        finally:
            wandb_client.finish_run(run, 0)
    except Exception as error:
        log.warning("The report could not be sent to W&B (%s).", first_line(error))
