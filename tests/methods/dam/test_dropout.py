import pytest
import torch

from paperrun.methods.dam.dropout import ThriftyDropout


@pytest.mark.parametrize("rate", [0.0, 0.05, 0.3, 0.9])
def test_each_unit_is_dropped_at_the_rate_by_itself_and_the_mean_is_kept(rate):
    torch.manual_seed(0)
    # An odd length, so that every column meets every part of a random word.
    output = ThriftyDropout(rate)(torch.ones(100_001, 5))
    is_dropped = (output == 0).float()
    expected = torch.full((5, 5), rate**2).fill_diagonal_(rate)
    torch.testing.assert_close(is_dropped.T @ is_dropped / len(output), expected, atol=0.006, rtol=0)
    assert output.max() == pytest.approx(1 / (1 - rate), rel=1e-3)


def test_nothing_is_dropped_in_evaluation():
    x = torch.randn(7, 3)
    assert torch.equal(ThriftyDropout(0.5).eval()(x), x)
