import pytest
import torch
from torch.testing import assert_close
from transformers import TopKLogitsWarper, TopPLogitsWarper, TypicalLogitsWarper

from paperrun.parts.language.sampling import Decoding, draw_tokens, nucleus

EVENLY = (torch.arange(1000) + 0.5) / 1000
FOUR = torch.tensor([0.1, 0.5, 0.05, 0.35]).log().expand(1000, 4)


def test_nucleus_sampling_has_the_renormalised_law():
    assert draw_tokens(FOUR, EVENLY, nucleus(1, 1)).bincount().tolist() == [100, 500, 50, 350]
    assert draw_tokens(FOUR, EVENLY, nucleus(1, 0.8)).bincount().tolist() == [0, 588, 0, 412]


@pytest.mark.parametrize("decoding", [nucleus(0, 0.9), nucleus(1, 0), Decoding(top_k=1)])
def test_greedy_decoding_takes_the_likeliest_token(decoding):
    assert draw_tokens(FOUR, EVENLY, decoding).unique().tolist() == [1]


@pytest.mark.parametrize("usual_nucleus", [2, 1024])
@pytest.mark.parametrize(
    "cuts", [{"top_k": 7}, {"top_p": 0.7}, {"typical_p": 0.5}, {"top_k": 20, "top_p": 0.9, "typical_p": 0.8}]
)
def test_cuts_leave_what_those_of_transformers_leave(cuts, usual_nucleus, monkeypatch):
    monkeypatch.setattr("paperrun.parts.language.sampling._USUAL_NUCLEUS", usual_nucleus)
    logits = 2 * torch.randn(1, 40, generator=torch.Generator().manual_seed(0))
    drawn = draw_tokens(logits.expand(1000, -1), EVENLY, Decoding(temperature=1.5, **cuts))
    warpers = {"top_k": TopKLogitsWarper, "top_p": TopPLogitsWarper, "typical_p": TypicalLogitsWarper}
    expected = logits / 1.5
    for name, value in cuts.items():
        expected = warpers[name](value)(None, expected)
    assert_close(drawn.bincount(minlength=40) / 1000, expected.softmax(1)[0], atol=1.01e-3, rtol=0)


def test_rows_that_are_drawn_a_few_at_a_time_keep_their_numbers(monkeypatch):
    monkeypatch.setattr("paperrun.parts.language.sampling._CACHED_LOGITS", 12)
    assert draw_tokens(FOUR, EVENLY, Decoding()).tolist() == [0] * 100 + [1] * 500 + [2] * 50 + [3] * 350


def test_the_extreme_numbers_draw_no_token_that_was_cut():
    logits = torch.tensor([-torch.inf, 0.0, 1.0, -torch.inf]).expand(2, 4)
    assert draw_tokens(logits, torch.tensor([0.0, 1.0]), Decoding()).tolist() == [1, 2]
