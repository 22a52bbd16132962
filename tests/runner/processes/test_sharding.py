"""Sharded runs of a language model that is read from files, in 16 bits as large ones are."""

import pickle
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from torch.testing import assert_close

from paperrun.common.files import file_digest
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.parts.language.language_models import load_tokenizer
from tests.running import finish, run_here, start, wait_until

pytestmark = pytest.mark.slow
SIZES = {"vocab_size": 257, "hidden_size": 14, "intermediate_size": 9, "num_hidden_layers": 3, "head_dim": 6}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1, "bos_token_id": 256, "eos_token_id": 256}


@pytest.fixture(scope="module")
def emo(tmp_path_factory):
    """Gemma ties its head, and has buffers that follow the type of its weights. No size divides by 2, 3 and 4."""
    folder = tmp_path_factory.mktemp("model")
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(
        transformers.GemmaConfig(**SIZES, **HEADS)
    ).bfloat16().save_pretrained(folder)
    load_tokenizer("tiny-random-gpt2").save_pretrained(folder)
    return (
        "method=emo",
        "scale=smoke",
        f"method.model={folder}",
        "method.lr=1e-2",
        "method.schedule=constant",
        "trainer.threads=1",
    )


@pytest.fixture(scope="module")
def halfway(emo, tmp_path_factory):
    directory = tmp_path_factory.mktemp("halfway") / "run"
    assert run_here([*emo, "hardware=fsdp", "trainer.max_steps=2", f"hydra.run.dir={directory}"]) == 0
    return directory


def exported(run):
    return transformers.AutoModelForCausalLM.from_pretrained(f"{run}/artifacts/model").state_dict()


def test_the_last_checkpoint_is_in_shards_and_the_best_is_whole(halfway):
    assert all(weight.is_meta for weight in checkpoint_of(halfway)["state_dict"].values())
    (folder,) = halfway.glob("checkpoints/shards-*")
    assert len(list(folder.glob("*.distcp"))) == 2
    best = checkpoint_of(halfway, "best")["state_dict"]
    assert_close({key.removeprefix("network.model."): weight for key, weight in best.items()}, exported(halfway))
    assert best["network.model.lm_head.weight"].data_ptr() == best["network.model.model.embed_tokens.weight"].data_ptr()


def test_a_run_moves_between_any_numbers_of_processes(paperrun, emo, halfway):
    shutil.copytree(halfway, "run")
    paperrun("resume=run", "trainer.max_steps=3", "trainer.devices=4")
    paperrun("resume=run", "trainer.max_steps=4", "hardware=cpu")
    assert not list(Path("run").glob("checkpoints/shards-*"))
    paperrun("resume=run", "trainer.max_steps=6", "hardware=fsdp")
    paperrun(*emo, "hardware=cpu", "trainer.max_steps=6", "hydra.run.dir=whole")
    assert_close(exported("run"), exported("whole"), rtol=1e-3, atol=1e-4)
    assert result_of("run")["metrics"] == pytest.approx(result_of("whole")["metrics"], rel=1e-3)


@pytest.mark.parametrize("settings", ["method.dtype=bfloat16", "trainer.precision=bf16-mixed"])
def test_three_processes_test_a_sharded_model_as_one_tests_it_whole(paperrun, halfway, settings):
    test = f"from_run={halfway}", "stage=test", "trainer.threads=1", settings
    paperrun(*test, "hardware=fsdp", "trainer.devices=3", "hydra.run.dir=sharded")
    paperrun(*test, "hydra.run.dir=whole")
    assert result_of("sharded")["metrics"] == result_of("whole")["metrics"]


@pytest.mark.parametrize("settings", ["method.dtype=null", "method.dtype=bfloat16 trainer.precision=bf16-mixed"])
def test_adapters_train_on_a_sharded_model(paperrun, emo, settings):
    for hardware in ("cpu", "fsdp"):
        adapters = "method.lora.rank=2", "method.lora.dropout=0"
        paperrun(*emo, *adapters, *settings.split(), f"hardware={hardware}", f"hydra.run.dir={hardware}")
    sharded, whole = (result_of(run)["metrics"]["test/perplexity"] for run in ("fsdp", "cpu"))
    assert sharded == pytest.approx(whole, rel=1e-2 if "bf16" in settings else 1e-5)


def test_llemma_trains_sharded_in_bfloat16_with_recomputed_blocks_and_a_cut_batch(paperrun, emo):
    """As at `scale=paper` on GPUs."""
    recipe = "method.activation_checkpointing=true", "trainer.precision=bf16-mixed", "trainer.max_batch_per_device=1"
    for hardware in ("cpu", "fsdp"):
        paperrun("method=llemma", *emo[1:4], *recipe, f"hardware={hardware}", f"hydra.run.dir={hardware}")
    assert result_of("fsdp")["metrics"] == pytest.approx(result_of("cpu")["metrics"], rel=1e-2)


def test_a_sharded_test_goes_on_after_a_stop(paperrun, halfway):
    test = f"from_run={halfway}", "stage=test", "trainer.threads=1", "data.eval_limit=60"
    running = start(*test, "hardware=fsdp", "checkpoint.items_every_n_seconds=0", "hydra.run.dir=run")
    wait_until(lambda: list(Path("run").glob("checkpoints/items-0/*.ckpt")))
    running.terminate()
    assert finish(running).status == 143
    paperrun("resume=run", "trainer.devices=3")
    assert "Keeping" in Path("run/run.log").read_text()
    paperrun(*test, "hydra.run.dir=whole")
    assert result_of("run")["metrics"] == result_of("whole")["metrics"]


def test_a_damaged_shard_is_named(paperrun, halfway):
    shutil.copytree(halfway, "run")
    shard = next(Path("run").glob("checkpoints/shards-*/__1_0.distcp"))
    shard.write_bytes(shard.read_bytes()[:-1] + b"?")
    assert f"{shard.name} is damaged" in paperrun("resume=run", "trainer.max_steps=3", status=2).output


def test_the_index_of_the_shards_runs_nothing(paperrun, halfway):
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung").absolute(),)

    shutil.copytree(halfway, "run")
    index = next(Path("run").glob("checkpoints/shards-*/.metadata"))
    index.write_bytes(pickle.dumps(Trap()))
    last = checkpoint_of("run")
    last["shards"]["digests"][index.name] = file_digest(index)
    torch.save(last, "run/checkpoints/last.ckpt")
    assert "cannot be loaded safely" in paperrun("resume=run", "trainer.max_steps=3", "hardware=cpu", status=2).output
    assert not Path("sprung").exists()
