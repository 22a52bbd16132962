import json
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from transformers import CLIPTextConfig, CLIPTextModelWithProjection

from paperrun.common.errors import InputError
from paperrun.methods.zip.clip_resnet import ClipResNet, Trunk, load_towers, towers_from
from paperrun.parts.language.language_models import load_tokenizer
from paperrun.parts.vision.models import load_vision_model

TIMM_CONFIG = json.dumps({"architecture": "resnet50_clip", "num_classes": 8, "pretrained_cfg": {}})


@pytest.fixture
def text_model():
    torch.manual_seed(0)
    tokens = {"vocab_size": 257, "bos_token_id": 256, "eos_token_id": 256, "pad_token_id": 0}
    shape = {"hidden_size": 128, "intermediate_size": 512, "num_attention_heads": 2, "num_hidden_layers": 2}
    return CLIPTextModelWithProjection(CLIPTextConfig(**tokens, **shape, projection_dim=8)).eval()


@pytest.fixture
def stored(text_model):
    """OpenCLIP's names, with the text tower's weights from transformers."""
    tower = text_model.text_model
    state = {f"visual.{key}": weight for key, weight in Trunk(4, [1, 2, 3, 1], 10, 8).state_dict().items()}
    state |= {
        "token_embedding.weight": tower.embeddings.token_embedding.weight,
        "positional_embedding": tower.embeddings.position_embedding.weight,
        "text_projection": text_model.text_projection.weight.T,
        "logit_scale": torch.tensor(4.0),
    }
    for kind in ("weight", "bias"):
        state[f"ln_final.{kind}"] = getattr(tower.final_layer_norm, kind)
        for at, layer in enumerate(tower.encoder.layers):
            attention, block = layer.self_attn, f"transformer.resblocks.{at}"
            state[f"{block}.attn.in_proj_{kind}"] = torch.cat(
                [getattr(part, kind) for part in (attention.q_proj, attention.k_proj, attention.v_proj)]
            )
            parts = {"attn.out_proj": attention.out_proj, "ln_1": layer.layer_norm1, "ln_2": layer.layer_norm2}
            parts |= {"mlp.c_fc": layer.mlp.fc1, "mlp.c_proj": layer.mlp.fc2}
            state |= {f"{block}.{name}.{kind}": getattr(part, kind) for name, part in parts.items()}
    return {key: weight.detach().contiguous() for key, weight in state.items()}


def test_the_trunk_has_the_published_size_of_rn50():
    with torch.device("meta"):
        trunk = Trunk(64, [3, 4, 6, 3], 50, 1024)
        assert sum(weight.numel() for weight in trunk.parameters()) == 38_316_896
        assert trunk(torch.empty(1, 3, 224, 320), 3).shape == (1, 1024, 14, 20)
    assert "layer2.0.downsample.0.weight" in trunk.state_dict()


@pytest.mark.parametrize("file", ["open_clip_model.safetensors", "open_clip_pytorch_model.bin"])
@torch.no_grad()
def test_sizes_come_from_the_file_and_the_text_tower_is_transformers(stored, text_model, file, tmp_path):
    (save_file if file.endswith("safetensors") else torch.save)(stored, file)
    load_tokenizer("tiny-random-clip").save_pretrained(".")
    Path("config.json").write_text(TIMM_CONFIG)
    clip = ClipResNet(str(tmp_path))
    assert [len(clip.model.visual.get_submodule(f"layer{at}")) for at in (1, 2, 3, 4)] == [1, 2, 3, 1]
    prompts = ["a cat<|endoftext|>", "one small cat<|endoftext|>"]
    each = [F.normalize(text_model(torch.tensor([clip.tokenizer.encode(prompt)])).text_embeds) for prompt in prompts]
    found = clip.name_vectors(["cat"], [prompt.replace("cat", "{}") for prompt in prompts])
    torch.testing.assert_close(found, F.normalize(sum(each)), atol=1e-5, rtol=0)


@torch.no_grad()
def test_the_pool_is_torchs_attention_from_the_mean(stored):
    pool, maps = towers_from(stored).visual.attnpool, torch.randn(1, 128, 3, 3)
    peer = torch.nn.MultiheadAttention(128, 2, batch_first=True)
    peer.in_proj_weight.copy_(torch.cat([pool.q_proj.weight, pool.k_proj.weight, pool.v_proj.weight]))
    peer.in_proj_bias.copy_(torch.cat([pool.q_proj.bias, pool.k_proj.bias, pool.v_proj.bias]))
    peer.out_proj.weight.copy_(torch.eye(128))
    cells = maps.flatten(2).mT
    x = torch.cat([cells.mean(1, keepdim=True), cells], 1) + pool.positional_embedding
    torch.testing.assert_close(pool(maps)[:, 0], pool.c_proj(peer(x, x, x)[0][:, 0]))


def test_other_weights_are_refused(stored, tmp_path):
    with pytest.raises(InputError, match="has no open_clip_model"):
        load_towers(str(tmp_path))
    del stored["visual.layer2.0.conv1.weight"]
    save_file(stored, "open_clip_model.safetensors")
    with pytest.raises(InputError, match="cannot be loaded as a ResNet CLIP"):
        load_towers(str(tmp_path))
    Path("open_clip_model.safetensors").write_bytes(b"junk")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_towers(str(tmp_path))


def test_a_timm_model_is_refused_where_one_of_transformers_is_needed(tmp_path):
    Path("config.json").write_text(TIMM_CONFIG)
    with pytest.raises(InputError, match="cannot be loaded as a resnet model: Timm"):
        load_vision_model(str(tmp_path), "resnet")
