import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from paperrun.configs.catalog import Catalog
from paperrun.conformance.runs import checkpoint_of, result_of
from paperrun.methods.bimodal_sep.embeddings import Clap, SmallEmbedding
from paperrun.parts.language.language_models import load_tokenizer
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

SMOKE = ("method=bimodal_sep", "scale=smoke", "hydra.run.dir=run")
TONES = {"low": 300, "middle": 1200, "high": 2200, "top": 3200}


def tone(hertz, seconds=0.5, rate=8000):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)


@pytest.fixture
def clips():
    names = []
    for label, hertz in TONES.items():
        Path("own/audio", label).mkdir(parents=True)
        for number in range(8):
            names.append(f"{label}/{number}.wav")
            rate = (8000, 22050)[number % 2]
            wave = tone(hertz + 9 * number, 16 if number == 7 else 0.1 * (number + 1), rate)
            soundfile.write(f"own/audio/{names[-1]}", np.stack([wave] * (1 + number % 2), 1), rate)
    return names


@pytest.fixture(scope="module")
def tiny_clap(tmp_path_factory):
    from transformers import ClapConfig, ClapModel

    text = {
        "vocab_size": 257,
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    audio = {"patch_embeds_hidden_size": 4, "hidden_size": 32, "depths": [1] * 4, "num_attention_heads": [1] * 4}
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("clap")
    ClapModel(ClapConfig(text_config=text, audio_config=audio, projection_dim=8)).save_pretrained(folder)
    load_tokenizer("tiny-random-bert").save_pretrained(folder)
    return str(folder)


def test_clap_gets_its_extractors_features_and_passes_a_gradient(tiny_clap):
    from transformers import ClapFeatureExtractor

    clap, waves = Clap(tiny_clap), (0.1 * torch.randn(1, 70000)).requires_grad_()
    expected = ClapFeatureExtractor(truncation="rand_trunc")(
        waves[0].detach().numpy(), sampling_rate=48000, return_tensors="pt"
    )
    torch.testing.assert_close(clap.log_mel(waves, 48000), expected["input_features"], atol=0.05, rtol=0)
    torch.testing.assert_close(
        clap.audio(waves, 48000), clap.model.get_audio_features(**expected).pooler_output, atol=1e-3, rtol=0
    )
    assert torch.autograd.grad(clap.audio(waves, 16000)[0, 0], waves)[0].abs().sum() > 0
    tokens = torch.tensor([clap.tokenizer.encode("rain")])
    torch.testing.assert_close(
        clap.text(["rain", "longer"], waves.device).vectors[:1], clap.model.get_text_features(tokens).pooler_output
    )


def test_the_contrastive_loss_alone_trains_through_clap_which_is_not_stored(paperrun, clips, tiny_clap):
    Path("own/list.csv").write_text(
        "path,caption\n" + "".join(f"audio/{name},a {name} tone and a hum\n" for name in clips)
    )
    options = (
        "data=captions_file",
        "data.path=own/list.csv",
        "data.sources=2",
        "data.batch_size=1",
        "embedding=clap",
        f"method.embedding.clap_model={tiny_clap}",
    )
    for steps in (1, 2):
        paperrun(
            *SMOKE,
            *options,
            "method.losses.reconstruction=0",
            "method.losses.consistency=0",
            f"trainer.max_steps={steps}",
            f"hydra.run.dir={steps}",
        )
    before, after = (checkpoint_of(run)["state_dict"] for run in "12")
    assert all(name.startswith("network.") for name in after)
    assert not torch.equal(before["network.exit.weight"], after["network.exit.weight"])
    assert "CLAP" in json.dumps(result_of("2")["provenance"])
    assert "embedding=clap" in paperrun(*SMOKE, *options[:2], status=2).output


def test_weak_batches_hold_only_mixtures_and_the_pools_of_semi_are_apart(clips):
    data = preflight.construct(Composer(Catalog()).config([*SMOKE, "data=sound_folder", "data.path=own/audio"]))[1]
    data.load("fit")
    data.prepare("weak", 1.0)
    (batch,) = data.train_batch(0, 0, 1).values()
    assert [name for name, column in batch.items() if torch.is_tensor(column)] == ["mixtures", "weights"]
    for wave, phrases in zip(
        batch["mixtures"].flatten(0, 1), [some for pair in batch["phrases"] for some in pair], strict=True
    ):
        spectrum = torch.fft.rfft(wave * torch.hann_window(240)).abs()
        heard = {
            f"The sound of {label}" for label, hertz in TONES.items() if spectrum[hertz * 240 // 8000 :][:4].max() > 1
        }
        assert heard == set(phrases)
        assert len(heard) == 2
    data.prepare("semi", 0.3)
    singles, mixed = ({clip for kind in pool.kinds.values() for clip in kind} for pool in data.pools.values())
    assert (len(singles), singles & mixed, singles | mixed) == (8, set(), set(data.clips["train"]))


@pytest.mark.slow
def test_it_learns_from_mixtures_and_takes_a_tone_out_of_a_stereo_recording(paperrun, clips):
    budget = (
        "trainer.max_steps=300",
        "trainer.val_check_interval=300",
        "method.embedding.steps=60",
        "method.widths=[4,8,8]",
        "data.batch_size=4",
    )
    paperrun(
        *SMOKE,
        "data=sound_folder",
        "data.path=own/audio",
        *budget,
        "method.lr=0.03",
        "method.embedding.text_model=sentence-transformers/all-MiniLM-L6-v2",
    )
    assert result_of("run")["metrics"]["test/sdr"] > 5
    wave = tone(320, 1, 44100) + tone(3220, 1, 44100)
    soundfile.write("take.flac", np.stack([wave, wave / 2], 1), 44100)
    for query, hertz in (("low", 320), ("top", 3220)):
        paperrun(
            "from_run=run",
            "stage=predict",
            "data=recording",
            "data.path=take.flac",
            f"data.query={query}",
            f"hydra.run.dir={query}",
        )
        taken, rate = soundfile.read(f"{query}/artifacts/take.wav")
        spectrum = np.abs(np.fft.rfft(taken[:, 0]))
        assert (taken.shape, rate) == ((8000, 2), 8000)
        assert spectrum[hertz] > 2 * spectrum[320 + 3220 - hertz]
    Path("take.flac").write_text("no sound")
    assert (
        "take.flac"
        in paperrun(
            "from_run=run", "stage=predict", "data=recording", "data.path=take.flac", "data.query=x", status=2
        ).output
    )


def test_a_recording_comes_back_whole_at_the_separators_rate_and_needs_one(paperrun):
    soundfile.write("take.flac", np.stack([tone(320, 0.5, 44100)] * 2, 1), 44100)
    recording = ("stage=predict", "data=recording", "data.path=take.flac", "data.query=a hum")
    assert "Add from_run=DIR" in paperrun(*SMOKE[:2], *recording, status=2).output
    paperrun(*SMOKE, "trainer.max_steps=1")
    paperrun("from_run=run", *recording, "hydra.run.dir=new")
    taken, rate = soundfile.read("new/artifacts/take.wav")
    assert (taken.shape, rate) == ((4000, 2), 8000)
    assert 0 < taken.std() < tone(320).std()


def test_the_authors_layouts_bring_their_test_pairs(paperrun, clips):
    train, test = [name for name in clips if "/0" not in name], [name for name in clips if "/0" in name]
    described = {
        name: {"file_id": name[:-4], "caption": f"a {name} and a hum", "sources": [name, "a hum"]} for name in clips
    }
    files = {
        "train.csv": [f"/{name},frames,1" for name in train], "test.csv": [f"/{name},frames,1" for name in test],
        "test_sep_2.csv": [f"/{test[0]},/{test[1]}"], "train_ids.csv": train,
        "test_sep2_ids.csv": [",".join(test[:2]), ",".join(test[2:])], "parsed_all_caps.json": [json.dumps(described)],
    }  # fmt: skip
    Path("own/annotations").mkdir()
    for name, lines in files.items():
        Path("own/annotations", name).write_text("\n".join(lines))
    for data, pairs in (("music", 1), ("vggsound", 1), ("audiocaps", 2)):
        options = (
            "method.mode=semi",
            "data.singles_path=own/audio",
            "method.losses.phrases_on=own",
            f"hydra.run.dir={data}",
        )
        paperrun(*SMOKE, f"data={data}", "data.path=own", *options)
        assert f'"available": {pairs}}}' in json.dumps(result_of(data)["provenance"])
    Path("own/audio/low/3.wav").unlink()
    assert "low/3.wav" in paperrun(*SMOKE, "data=vggsound", "data.path=own", status=2).output


def test_esc10_is_split_by_fold_and_the_yardsticks_are_far_apart(paperrun, shared):
    for name in ("mixture", "ideal_mask"):
        paperrun(f"method=bimodal_sep_{name}", "data=esc10", "data.test_pairs=6", f"hydra.run.dir={name}")
    untouched, ideal = (result_of(run) for run in ("mixture", "ideal_mask"))
    assert abs(untouched["metrics"]["test/sdr"]) < 2 < 8 < ideal["metrics"]["test/sdr"]
    assert ideal["provenance"]["data"]["sizes"]["test"] == 80


def test_the_small_embedding_hears_a_sound_that_is_nearly_muted_as_silence():
    tower, wave = SmallEmbedding("tiny-random-bert"), torch.from_numpy(tone(300)).float()[None]
    loud, faint, silent = tower.audio(torch.cat([wave, 1e-4 * wave, 0 * wave]), 8000)
    assert (faint - silent).norm() < 0.01 * (loud - silent).norm()
