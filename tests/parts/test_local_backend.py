import pytest
import torch

from paperrun.parts.language.backends import Local, Request
from paperrun.parts.language.language_models import load_generator, load_tokenizer

PROMPTS = ["A shared beginning, and then one end", "A shared beginning, and another", "Other", "A shared beginning"]


@pytest.fixture(params=["tiny-random-gpt2", "tiny-random-llama", "tiny-random-t5"])
def backend(request):
    model = load_generator(request.param).double()
    torch.manual_seed(0)
    # Large weights make the text depend on the whole prompt.
    for weight in model.parameters():
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.4)
    return Local(model, load_tokenizer(request.param), chat=False, sequences=3)


@torch.no_grad()
def mean_log_probability(backend, prompt, tokens):
    ids = backend.tokenizer.encode(prompt)
    if backend.is_causal:
        return -backend.model(
            torch.tensor([ids + tokens]), labels=torch.tensor([[-100] * len(ids) + tokens])
        ).loss.item()
    return -backend.model(torch.tensor([ids]), labels=torch.tensor([tokens])).loss.item()


@pytest.mark.parametrize("spare_tokens", [2, 32])
def test_greedy_batches_with_shared_prefixes_equal_transformers(backend, spare_tokens, monkeypatch):
    monkeypatch.setattr("paperrun.parts.language.backends.sessions._SPARE_TOKENS", spare_tokens)
    replies = backend.run([Request(prompt, max_tokens=4 + 3 * at) for at, prompt in enumerate(PROMPTS)])
    for at, (prompt, reply) in enumerate(zip(PROMPTS, replies, strict=True)):
        ids = torch.tensor([backend.tokenizer.encode(prompt)])
        made = backend.model.generate(
            ids, attention_mask=torch.ones_like(ids), max_new_tokens=4 + 3 * at, pad_token_id=256
        )
        new = made[0, ids.shape[1] if backend.is_causal else 1 :]
        assert (reply.texts, reply.completion_tokens) == (
            [backend.tokenizer.decode(new, skip_special_tokens=True)],
            len(new),
        )


def test_option_scores_equal_one_pass_each(backend):
    options = ("a", "longer", "mid", "the longest of all", "b")
    for prompt, reply in zip(PROMPTS, backend.run([Request(text, "score", options) for text in PROMPTS]), strict=True):
        lead = " " if backend.is_causal else ""
        encoded = (backend.tokenizer.encode(lead + option) for option in options)
        expected = [mean_log_probability(backend, prompt, tokens) for tokens in encoded]
        assert reply.scores == pytest.approx(expected, abs=1e-4)


def test_samples_depend_on_their_seed_and_not_on_their_company(backend):
    def sampled(prompts, seed):
        return backend.run([Request(prompt, n=4, temperature=2, max_tokens=8, seed=seed) for prompt in prompts])[
            -1
        ].texts

    assert sampled(PROMPTS, 1) == sampled(PROMPTS[-1:], 1) != sampled(PROMPTS, 2)
    assert len(set(sampled(PROMPTS, 1))) == 4


def test_a_stop_ends_the_text_before_it(backend):
    whole = backend.run([Request("Other", max_tokens=60, temperature=9)])[0].texts[0]
    mark = next(character for character in whole[5:] if character.isascii() and character.isalnum())
    (reply,) = backend.run([Request("Other", max_tokens=60, temperature=9, stop=(mark,))])
    assert reply.texts == [whole.partition(mark)[0]]
    assert reply.completion_tokens < 60
    assert reply.cut_off == []


@pytest.mark.parametrize("kind", ["generate", "beams"])
def test_a_text_is_cut_off_unless_its_last_token_ends_it(backend, kind):
    backend.ends = []
    (reply,) = backend.run([Request("Other", kind, max_tokens=1)])
    assert reply.cut_off == [0]
    backend.ends = list(range(backend.model.config.vocab_size))
    (reply,) = backend.run([Request("Other", kind, max_tokens=1)])
    assert reply.cut_off == []


def test_choosing_stays_within_the_options(backend):
    options = ("ab", "ab cd", "abc", "é", "x")
    assert all(
        reply.texts[0] in options for reply in backend.run([Request(prompt, "choose", options) for prompt in PROMPTS])
    )


def test_beam_search_finds_the_best_pairs_of_tokens(backend):
    (reply,) = backend.run([Request("Other", "beams", n=257, max_tokens=2)])
    session = backend._session([backend.tokenizer.encode("Other")])
    with torch.no_grad():
        first = session.logits.log_softmax(1)[0, :256]
        session.keep(torch.zeros(256, dtype=torch.long))
        pairs = first[:, None] + session.advance(torch.arange(256)[:, None])[:, 0].log_softmax(1)
    assert reply.scores[1:] == pytest.approx((pairs.flatten().topk(256).values / 2).tolist(), abs=1e-4)


def test_a_prompt_that_fills_the_context_fails_alone(backend):
    long, short = backend.run([Request("x" * 3000, max_tokens=2), Request("x", max_tokens=2)])
    assert "context" in long.error
    assert short.error is None
    assert not backend.fits("x" * 3000, 1)


def test_requests_of_all_kinds_share_a_batch(backend):
    requests = [
        Request("One", max_tokens=6),
        Request("Two", "choose", ("ab", "cd")),
        Request("Three", n=2, temperature=2, top_p=0.7, max_tokens=5),
        Request("Four", temperature=1, max_tokens=7),
    ]
    assert backend.run(requests) == [backend.run([request])[0] for request in requests]


def test_short_prompts_are_not_padded_to_a_long_one(backend, monkeypatch):
    requests = [Request(prompt, n=2, temperature=2, max_tokens=6) for prompt in PROMPTS]
    backend.sequences = 2 * len(PROMPTS)
    together = backend.run(requests)
    monkeypatch.setattr("paperrun.parts.language.backends.local._LONG_PROMPT", 8)
    batches, session = [], backend._session
    monkeypatch.setattr(
        backend, "_session", lambda prompts: batches.append(list(map(len, prompts))) or session(prompts)
    )
    assert backend.run(requests) == together
    assert max(map(len, batches)) > 1
    assert all(max(lengths) < 2 * min(lengths) for lengths in batches)
