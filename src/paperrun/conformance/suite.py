"""What every method promises. Runs once per Lightning module; a baseline that shares one only takes a step."""

import functools
import itertools
import os
import shutil
import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pytest
import torch

from paperrun import cli
from paperrun.configs.catalog import Catalog
from paperrun.configs.modules import method_sections, one_for_each_module
from paperrun.conformance.drawing import set_rendering
from paperrun.conformance.own_data import OwnData
from paperrun.conformance.runs import assert_same_run, checkpoint_of, result_of
from paperrun.conformance.stock import Reference, StockTrainer, scores_under_ddp
from paperrun.runner.base import Method
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer
from paperrun.runner.loop.progress import Progress
from paperrun.store.curves import read_curves

# Runs arguments in this process, checks the exit status, and gives what was printed.
Command = Callable[..., str]


def _smoke(method: str, directory: str | Path, *more: str) -> tuple[str, ...]:
    return f"method={method}", "scale=smoke", f"hydra.run.dir={directory}", *more


@functools.cache
def _methods(config_dir: Path, with_builtin: bool) -> dict[str, dict[str, Any]]:
    left_out = [] if with_builtin else Catalog().names("method")
    return {name: section for name, section in method_sections(Catalog([config_dir])).items() if name not in left_out}


class Conformance(StockTrainer):
    """Extend it as a pytest class, and set `config_dir`. Every method in that folder is tested."""

    with_builtin = False
    # {a name for the test: a format of the user's own}
    own_data: ClassVar[Mapping[str, OwnData]] = {}

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        methods = _methods(self.config_dir, self.with_builtin)
        assert methods, f"{self.config_dir} has no method/NAME.yaml"
        modules = one_for_each_module(methods)
        if "reference" in metafunc.fixturenames:
            metafunc.parametrize("reference", modules, indirect=True, scope="class")
        if "own" in metafunc.fixturenames:
            metafunc.parametrize("own", self.own_data.values(), ids=self.own_data)
        for argument, names in (("method", modules), ("baseline", sorted(methods.keys() - set(modules)))):
            if argument in metafunc.fixturenames:
                metafunc.parametrize(argument, names)

    @classmethod
    def _run(cls, *arguments: str) -> int:
        # One thread, so that results compare between one process and several.
        return cli.main(["--config-dir", str(cls.config_dir), *arguments, "trainer.threads=1"])

    def _about(self, method: str) -> dict[str, Any]:
        return _methods(self.config_dir, self.with_builtin)[method]["about"]

    def _options(self, method: str) -> dict[str, Any]:
        section = Catalog([self.config_dir]).read("method", method)["method"]
        return {key: value for key, value in section.items() if key not in ("name", "about")}

    def _refuses(self, method: str, feature: str) -> bool:
        return feature in self._about(method).get("unsupported", {})

    @pytest.fixture(scope="class")
    @classmethod
    def reference(cls, request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Reference:
        directory = tmp_path_factory.mktemp("reference") / "run"
        with pytest.MonkeyPatch.context() as patch:
            set_rendering(patch, on=True)
            assert cls._run(*_smoke(request.param, directory)) == 0
        return request.param, directory

    @pytest.fixture
    def paperrun(self, capfd: pytest.CaptureFixture[str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Command:
        monkeypatch.chdir(tmp_path)
        set_rendering(monkeypatch, on=False)

        def run(*arguments: str, status: int = 0) -> str:
            capfd.readouterr()
            found, output = self._run(*arguments), "".join(capfd.readouterr())
            assert found == status, output
            assert status != 2 or "Traceback" not in output
            return output

        return run

    def test_run_directory_follows_the_contract(self, reference: Reference) -> None:
        method, directory = reference
        result = result_of(directory)
        assert (result["format"], result["status"], result["method"], result["seed"]) == (1, "finished", method, 0)
        assert any(name.startswith("test/") for name in result["metrics"])
        assert all(isinstance(value, float) for value in result["metrics"].values())
        facts = result["provenance"]
        assert {"versions", "git", "command", "hardware", "wall_time_s", "peak_memory_mb", "models"} <= facts.keys()
        assert {"source", "fingerprint", "sizes"} <= facts["data"].keys()
        assert list((directory / "artifacts").iterdir())
        assert method in (directory / "run.log").read_text()
        for figure in directory.glob("figures/*"):
            assert figure.read_bytes().startswith(b"\x89PNG")

    def test_same_seed_gives_the_same_run_and_another_seed_another(
        self, reference: Reference, paperrun: Command
    ) -> None:
        method, directory = reference
        paperrun(*_smoke(method, "again"))
        assert_same_run(directory, "again")
        if result_of(directory)["provenance"]["steps"]:
            paperrun(*_smoke(method, "other", "seed=1"))
            assert result_of("other")["metrics"] != result_of(directory)["metrics"]

    def test_stopping_after_every_step_and_item_changes_nothing(
        self, reference: Reference, paperrun: Command, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        method, directory = reference
        advance = Progress.advance

        def advance_and_stop(progress: Progress) -> None:
            advance(progress)
            if progress.done in (1, 2, 3, progress.total):
                os.kill(os.getpid(), signal.SIGTERM)

        monkeypatch.setattr(Progress, "advance", advance_and_stop)
        paperrun(*_smoke(method, "stopped"), status=143)
        assert result_of("stopped")["status"] == "interrupted"
        # At most four stops in training and four in testing.
        statuses = list(itertools.takewhile(bool, (self._run("resume=stopped") for _ in range(9))))
        assert set(statuses) <= {143}
        assert_same_run(directory, "stopped")

    def test_stored_weights_give_the_same_scores_and_predict(self, reference: Reference, paperrun: Command) -> None:
        method, directory = reference
        paperrun(f"from_run={directory}", "stage=test", "hydra.run.dir=tested")
        expected = {name: value for name, value in result_of(directory)["metrics"].items() if name.startswith("test/")}
        assert result_of("tested")["metrics"] == expected
        paperrun(
            f"from_run={directory}", "stage=predict", "hydra.run.dir=new", status=2 * self._refuses(method, "predict")
        )
        assert self._refuses(method, "predict") or list(Path("new/artifacts").iterdir())

    def test_predict_takes_the_training_format_without_its_labels(self, own: OwnData, paperrun: Command) -> None:
        for folder in ("labelled", "new"):
            Path(folder).mkdir()
        paperrun(
            *own.words.split(), "scale=smoke", f"data.path={own.write(Path('labelled'), True)}", "hydra.run.dir=run"
        )
        if own.option == "data.path":
            shutil.rmtree("labelled")
        new = f"{own.option}={own.write(Path('new'), False)}"
        paperrun("from_run=run", "stage=predict", new, *own.to_predict, "hydra.run.dir=predicted")
        assert own.answers_in(Path("predicted/artifacts")) == own.count

    def test_bfloat16(self, reference: Reference, paperrun: Command) -> None:
        method, directory = reference
        refused = self._refuses(method, "mixed_precision")
        paperrun(*_smoke(method, "half", "trainer.precision=bf16-mixed"), status=2 * refused)
        if not refused:
            assert result_of("half")["metrics"].keys() == result_of(directory)["metrics"].keys()
            assert None not in result_of("half")["metrics"].values()

    def test_steps_make_no_tensor_on_the_default_device(
        self, method: str, paperrun: Command, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        module = type(
            preflight.construct(Composer(Catalog([self.config_dir])).config([f"method={method}", "scale=smoke"]))[0]
        )
        called: set[str] = set()

        def with_meta_default(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
            def wrapped(method: Method, batch: Any, batch_idx: int) -> Any:
                called.add(name)
                # An optimiser creates its step counter on the default device, which is not the method's doing.
                is_optimizing = name == "training_step" and not method.automatic_optimization and method.step == 0
                with torch.device("cpu" if is_optimizing else "meta"):
                    return step(method, batch, batch_idx)

            return wrapped

        for name in ("training_step", "validation_step", "test_step"):
            if getattr(module, name) is not getattr(Method, name):
                monkeypatch.setattr(module, name, with_meta_default(name, getattr(module, name)))
        paperrun(*_smoke(method, "run"))
        assert "test_step" in called

    @pytest.mark.slow
    @pytest.mark.parametrize("hardware", ["ddp", "fsdp"])
    def test_two_processes_train_and_score_as_one_does(
        self, reference: Reference, paperrun: Command, hardware: str
    ) -> None:
        method, directory = reference
        if self._about(method)["parallel"] == "none" or (hardware == "fsdp" and self._refuses(method, "fsdp")):
            assert method in paperrun(*_smoke(method, "two", f"hardware={hardware}"), status=2)
            return
        paperrun(*_smoke(method, "two", f"hardware={hardware}"))
        assert result_of("two")["provenance"]["hardware"]["processes"] == 2
        assert result_of("two")["metrics"].keys() == result_of(directory)["metrics"].keys()
        paperrun("from_run=two", "stage=test", "hydra.run.dir=one")
        assert result_of("one")["metrics"].items() <= result_of("two")["metrics"].items()
        if self._about(method)["parallel"] == "items":
            assert result_of("two")["metrics"] == result_of(directory)["metrics"]
        if hardware == "ddp":
            assert scores_under_ddp(self.config_dir, reference) == [result_of("one")["metrics"]] * 2

    def test_baseline_takes_a_step(self, baseline: str, paperrun: Command) -> None:
        paperrun(*_smoke(baseline, "run", "trainer.max_steps=1"))
        result = result_of("run")
        assert (result["status"], result["method"]) == ("finished", baseline)
        assert all(isinstance(value, float) for value in result["metrics"].values())
        tested = {name.removeprefix("test/") for name in result["metrics"] if name.startswith("test/")}
        assert tested & self._about(baseline)["better"].keys(), "no score that it can be compared by"
        assert list(Path("run/artifacts").iterdir())
        if result["provenance"]["steps"]:
            assert checkpoint_of("run")["step"] == 1
            assert [row["step"] for row in read_curves(Path("run/metrics.csv"))][-1] == 1
        if rival := self._about(baseline).get("baseline_of"):
            assert self._options(baseline) != self._options(rival), f"it is {rival} under another name"
