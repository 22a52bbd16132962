from pathlib import Path

import pytest

from benchmarks import gpu_check
from benchmarks.gpu_check import Check
from paperrun.parts.language.token_losses.gradients import WITHOUT_KERNEL


def test_scores_must_agree_with_the_cpus_unless_they_are_sampled_on_the_device():
    on_cpu = {"test/error": 0.5, "test/coverage_ode": 0.2, "test/lost": 1.0}
    on_device = {"test/error": 0.501, "test/coverage_ode": 0.3, "test/lost": 1.0}
    assert gpu_check.disagreements("diffusion", on_device, on_cpu) == []
    found = gpu_check.disagreements("dam", on_device | {"test/error": 0.52, "test/lost": None}, on_cpu)
    assert [line.split()[0] for line in found] == list(on_cpu)


def test_a_run_that_fell_back_from_the_kernel_fails(monkeypatch):
    def finish_with_a_warning(job, *_):
        Path("0/run").mkdir(parents=True)
        Path("0/run/run.log").write_text(f"WARNING {WITHOUT_KERNEL} cannot run: no compiler\nstep 2\n")
        return iter(())

    monkeypatch.setattr(gpu_check, "_run", finish_with_a_warning)
    monkeypatch.setattr(gpu_check.RunDirectory, "read_result", lambda _: {"metrics": {"test/perplexity": 2.0}})
    monkeypatch.setattr(gpu_check.workers, "preload", lambda _: None)
    _, verdict, _ = next(gpu_check.results([Check("emo", ())], Path()))
    assert verdict == "failed: the Triton kernel cannot run: no compiler"


def test_it_needs_a_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    assert gpu_check.main("page.md") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "setting", "verdict"),
    [
        (None, "trainer.precision=16-mixed", "failed: trainer.precision=16-mixed needs a GPU"),
        ("SECONDS_EACH", "seed=1", "failed: it ran out of time"),
        ("SECONDS_IN_ALL", "seed=1", "not run"),
    ],
)
def test_a_check_that_fails_has_its_row(monkeypatch, limit, setting, verdict):
    if limit:
        monkeypatch.setattr(gpu_check, limit, 0)
    assert not gpu_check.write_page(Path("page.md"), "Trial", [Check("lcot", ("hardware=cpu", setting))])
    assert verdict in Path("page.md").read_text()
