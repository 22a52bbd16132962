import json
import math
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr
import torch
import torch.nn.functional as F

from paperrun.configs.catalog import Catalog
from paperrun.data.tables import ReadOptions, find_files
from paperrun.methods.bimodal_sep import ConditionalUNet, Stft, Text, contrastive_loss
from paperrun.methods.bimodal_sep.bss import bss_eval
from paperrun.methods.bimodal_sep.phrases import exactly, phrases_of
from paperrun.methods.bimodal_sep.spectra import resampled
from paperrun.methods.bimodal_sep.streaming import separate_file
from paperrun.runner.config import preflight
from paperrun.runner.config.compose import Composer

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_a_training_step_gives_the_reference_losses():
    case = {name: torch.tensor(values) for name, values in REFERENCE["losses"].items()}
    settings = ["method=bimodal_sep", "method.stft={size:14,hop:4}", "method.losses.merge_duplicates=false"]
    method, method.data = preflight.construct(Composer(Catalog()).config(settings))
    method.masks = lambda *_: torch.cat([case["mixture_logits"], case["source_logits"].flatten(1, 2)], 1).sigmoid()
    vectors = case["text_embeddings"].flatten(0, 2)
    method.embedding = SimpleNamespace(
        scale=10,
        audio=lambda waves, rate: F.normalize(waves @ case["audio_projection"]),
        text=lambda *_: Text(vectors, vectors, vectors),
    )
    batch = {
        "mixtures": case["mixtures"],
        "weights": case["source_weights"],
        "captions": [["", ""]] * 2,
        "phrases": [[[""] * 3] * 2] * 2,
    }
    found = method.training_step({"mixtures": batch}, 0)
    for ours, theirs in (("loss", "total"), ("contrastive", "cnt"), ("consistency", "crl"), ("reconstruction", "url")):
        assert found[ours].item() == pytest.approx(case[theirs].item(), rel=1e-4)


def test_equal_prompts_put_a_floor_under_the_contrastive_loss_unless_merged():
    same = F.normalize(torch.ones(3, 2, 4, 5), dim=3)
    assert contrastive_loss(same, same, 10, merge=False, symmetric=True) == pytest.approx(2 * math.log(12))
    classes, audio = torch.tensor([0, 1, 1, 2, 1, 0]), F.normalize(torch.randn(6, 3))
    merged = contrastive_loss(audio.view(2, 1, 3, 3), torch.eye(3)[classes].view(2, 1, 3, 3), 4, merge=True)
    assert merged == pytest.approx(F.cross_entropy(4 * audio, classes).item())


def test_bss_eval_matches_mir_eval_ignores_gain_and_does_not_permute():
    case = {name: torch.tensor(values).double() for name, values in REFERENCE["bss"].items()}
    estimates = torch.stack(
        [case["estimates"], 0.01 * case["estimates"], case["estimates"].flip(0), 0 * case["estimates"]]
    )
    for name, (plain, quiet, swapped, silent) in bss_eval(case["references"].expand(4, -1, -1), estimates).items():
        assert plain.tolist() == pytest.approx(case[name].tolist(), abs=0.01)
        torch.testing.assert_close(quiet, plain)
        assert name == "sar" or (swapped < plain - 8).all()
        assert silent.isnan().all()


def test_the_papers_network_has_the_authors_weights_but_for_their_unused_norms():
    with torch.device("meta"):
        network = ConditionalUNet([64, 128, 256, 512, 512, 512, 512], 3, 8, 768, 512)
    head = (*network.gate.parameters(), network.gain, network.offset)
    assert (
        sum(weight.numel() for weight in network.parameters()) - sum(weight.numel() for weight in head)
        == 87_681_250 - 3072
    )


def test_shared_passes_equal_one_pass_for_each_query_at_any_size_and_padding():
    network, magnitudes = ConditionalUNet([4, 8, 8], 2, 2, 6, 5).eval(), torch.rand(2, 9, 21)
    torch.nn.init.normal_(network.gate.weight)
    text = Text(torch.randn(6, 4, 6), (torch.arange(4) < 3).expand(6, -1), torch.randn(6, 5))
    together = network(magnitudes, text)
    for at in range(6):
        alone = Text(text.states[at, None, :3], text.mask[at, None, :3], text.vectors[at, None])
        torch.testing.assert_close(network(magnitudes[at // 3, None], alone)[0, 0], together[at // 3, at % 3])
    assert (together[:, 0] - together[:, 1]).abs().max() > 0.01


def test_the_head_equals_one_convolution_with_the_querys_mix_of_kernels():
    network, maps, vector = ConditionalUNet([4, 8], 1, 2, 6, 5), torch.randn(1, 8, 5, 7), torch.randn(1, 5)
    for weight in (network.gate.weight, network.gain, network.offset):
        torch.nn.init.normal_(weight)
    gates = network.gain * network.gate(vector).sigmoid()
    kernel = torch.einsum("qm,mcij->qcij", gates, network.exit.weight)
    expected = F.conv2d(maps, kernel, gates @ network.exit.bias + network.offset, padding=1)[:, 0]
    torch.testing.assert_close(network._head(maps, vector), expected)


@pytest.mark.parametrize("length", [5, 1000, 8128])
def test_a_mask_of_ones_returns_the_input(length):
    stft, waves = Stft(size=126, hop=64), torch.randn(2, 3, length)
    torch.testing.assert_close(stft.inverse(stft.forward(waves), length), waves, atol=1e-4, rtol=0)


def test_resampling_keeps_a_tone():
    def tone(rate):
        return torch.sin(2 * math.pi * 440 * torch.arange(rate).double() / rate)

    torch.testing.assert_close(resampled(tone(8000), 8000, 48000), tone(48000))


@pytest.mark.parametrize("frames", [3, 2205, 2206, 30000])
def test_streaming_gives_every_sample_once_and_holds_one_window(frames):
    sound, sizes = np.random.default_rng(0).uniform(-0.5, 0.5, (frames, 2)).astype(np.float32), []
    soundfile.write("in.wav", sound, 22050, "FLOAT")
    separate_file(
        find_files("in.wav", ReadOptions())[0],
        Path("out.wav"),
        8000,
        800,
        lambda window: sizes.append(len(window)) or 2 * window,
    )
    np.testing.assert_allclose(soundfile.read("out.wav")[0], 2 * soxr.resample(sound, 22050, 8000), atol=1e-5)
    assert max(sizes) <= 800


def test_captions_split_at_connectives_and_repeated_phrases_share_a_weight():
    assert phrases_of("A dog barks on and off while rain falls, followed by thunder.") == (
        "A dog barks on and off",
        "rain falls",
        "thunder",
    )
    chosen, weights = exactly(["a", "b"], 5)
    assert [
        sum(weight for phrase, weight in zip(chosen, weights, strict=True) if phrase == name) for name in "ab"
    ] == pytest.approx([1, 1])
    assert exactly(["a", "b", "c"], 2)[1] == [1, 1]


@pytest.mark.slow
def test_a_compiled_network_trains_on_texts_of_changing_length():
    network, magnitudes = ConditionalUNet([32], 1, 2, 6, 5), torch.rand(24, 4, 4)
    compiled = torch.compile(network)
    for length in (15, 14, 13):
        text = Text(torch.randn(24, length, 6), torch.ones(24, length, dtype=torch.bool), torch.randn(24, 5))
        weights = list(network.parameters())
        gradients = [torch.autograd.grad(version(magnitudes, text).mean(), weights) for version in (compiled, network)]
        torch.testing.assert_close(*gradients)
