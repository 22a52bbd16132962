import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Before torch loads: one thread everywhere, so that results compare across processes and tests share two cores.
os.environ.update(
    OMP_NUM_THREADS="1",
    TOKENIZERS_PARALLELISM="false",
    WANDB_MODE="offline",
    WANDB_ERROR_REPORTING="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    PYTHONPATH=os.pathsep.join(str(Path(__file__).parents[1] / folder) for folder in (".", "src")),
)
os.environ.pop("PAPERRUN_DATA", None)

from paperrun.conformance.drawing import set_rendering
from paperrun.runner.records.logs import quiet_libraries
from tests.running import SHARED, Result, run_here

# The simulated device changes torch for good, so `make test-device` gives it processes of its own.
collect_ignore = ["device"]
quiet_libraries()
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_caches():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name in ("PAPERRUN_CACHE", "XDG_STATE_HOME", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "WANDB_CONFIG_DIR"):
            patch.setenv(name, folder)
        yield


@pytest.fixture(autouse=True)
def _work_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def _blank_figures():
    with pytest.MonkeyPatch.context() as patch:
        set_rendering(patch, on=False)
        yield


@pytest.fixture
def rendering(monkeypatch):
    """For a test that looks at pictures, or is the only one to reach the code of a figure."""
    set_rendering(monkeypatch, on=True)


@pytest.fixture
def shared(monkeypatch):
    """The folder of real data and reference values beside the checkout."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("PAPERRUN_REQUIRE_DATA") == "1" else pytest.skip)(f"needs {SHARED}")
    monkeypatch.setenv("PAPERRUN_DATA", str(SHARED / "data"))
    return SHARED


@pytest.fixture
def paperrun(capfd):
    """Runs a command in this process, with the toy configs on offer, and checks its exit status."""

    def run(*arguments, status=0):
        capfd.readouterr()
        found = run_here(arguments)
        result = Result(found, "".join(capfd.readouterr()))
        assert found == status, result.output
        assert status != 2 or "Traceback" not in result.output
        return result

    return run
