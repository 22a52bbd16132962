"""Gambit files, arrays and tables."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from paperrun.common.errors import InputError
from paperrun.methods.nfg_transformer import max_deviation_gain, regrets
from paperrun.methods.nfg_transformer.files import read_games
from paperrun.methods.nfg_transformer.gambit import parse_nfg
from paperrun.methods.nfg_transformer.win_rates import as_win_rates

OUTCOMES = r"""NFG 1 R "A {tricky} \"title\"" { "Firm" "Rival" }
{ { "enter" "stay \"out\"" "" } { "fight" "yield" } }
"A comment
of two lines }"
{ { "war" -1, -3/4 } { "peace" 2.5e0 1 } }
1 0 0
2 0 1
"""
PAYOFFS = 'NFG 1 D "" { "Firm" "Rival" } { 3 2 }\n-1 -.75 0 0 0 0\n2.5 1 0 0 -1 -0.75\n'
NAN = float("nan")
TABLE = [[0.5, 0.75, NAN], [0.25, 0.5, 0.1], [NAN, 0.9, 0.5]]


def test_both_formats_give_one_game_with_the_first_player_fastest():
    game = parse_nfg(OUTCOMES)
    assert game.payoffs.tolist() == [[[-1, 2.5], [0, 0], [0, -1]], [[-0.75, 1], [0, 0], [0, -0.75]]]
    assert (game.players, game.actions) == (["Firm", "Rival"], [["enter", 'stay "out"', "3"], ["fight", "yield"]])
    assert torch.equal(parse_nfg(PAYOFFS).payoffs, game.payoffs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OUTCOMES.replace("NFG", "EFG"), "line 1: expected the header"),
        (OUTCOMES.replace("-3/4", "-3/0"), "line 5: expected the outcome's payoff for player 2"),
        (OUTCOMES.replace("2.5e0 1", "2.5 1 7"), "line 5: expected } after the outcome's 2 payoffs, and found '7'"),
        (OUTCOMES.replace("2 0 1", "3 0 1"), "line 7: expected the outcome, 0 to 2, of joint action 4 of 6"),
        (OUTCOMES + "\n1", "line 9: expected the end of the file"),
        (PAYOFFS.replace("2.5", "1e999"), "line 3: expected payoff 7 of 12, a finite number"),
        (PAYOFFS.replace("3 2", "999999999 999999999"), "line 3: expected payoff 13 of"),
        (PAYOFFS.replace("3 2", "3 0"), "line 1: expected the number of actions of 'Rival'"),
        ('NFG 1 R "open', "line 1: expected the title in quotation marks, and found a quotation mark that is never"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_nfg(text)


PIECES = st.text(max_size=3) | st.sampled_from(['"', "{", "}", " 0 ", "/", "\\", "\n", "9" * 5000, "nan", "e", " 1"])


@settings(max_examples=600)
@given(st.sampled_from([OUTCOMES, PAYOFFS]), st.lists(st.tuples(st.integers(0, 190), st.integers(0, 6), PIECES)))
def test_damaged_text_gives_a_game_or_an_error_with_a_line(text, edits):
    for start, length, piece in edits[:3]:
        text = text[:start] + piece + text[start + length :]
    try:
        outcome = parse_nfg(text)
    except InputError as error:
        outcome = int(re.match(r"game, line (\d+): ", str(error))[1])
    if isinstance(outcome, int):
        assert 1 <= outcome <= text.count("\n") + 1
    else:
        assert outcome.payoffs.shape == (len(outcome.players), *map(len, outcome.actions))
        assert outcome.payoffs.isfinite().all()


def test_gambits_own_files_give_its_payoffs_and_equilibria(shared):
    reference = json.loads((shared / "reference/nfg_transformer_gambit.json").read_text())["games"]
    games = read_games(shared / "data/gambit_nfg")
    assert sorted(game.name for game in games) == sorted(reference)
    for game in games:
        expected, payoffs = reference[game.name], game.payoffs[None]
        assert_close(game.payoffs, torch.tensor(expected["payoffs"], dtype=torch.float64))
        assert (max_deviation_gain(payoffs) == 0).sum() == expected["n_pure"]
        for equilibrium in expected["equilibria"]:
            gap = regrets(payoffs, [torch.tensor([strategy], dtype=torch.float64) for strategy in equilibrium]).max()
            assert gap <= 1e-6 * (payoffs.max() - payoffs.min())


def test_real_tables(shared):
    games = {game.name: as_win_rates(game, "auto") for game in read_games(shared / "data/meta_games")}
    assert [game.shape[0] for game in games.values()] == [56, 43, 64, 10]
    assert_close(games["soccer.txt"].payoffs[0].numpy(), np.loadtxt(shared / "data/meta_games/soccer.txt"))
    bots = games["bot_table_file.txt"]
    assert bots.payoffs[0, bots.actions[0].index("rotatebot"), bots.actions[0].index("inocencio")] < 0.02


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",a,b,c\na,0.5,0.75,\nb,0.25,0.5,0.1\nc,,0.9,0.5\n", "abc"),
        ("League, 2024\n\nteam;C;A;B\r\na;;0,5;0,75\r\nb;0,1;0,25;0,5\r\nc;0,5;n/a;0,9\r\n;;;\r\n", "abc"),
        ('"a" "b" "c"\n"a" 0.5 0.75 NA\n"b" 0.25 0.5 0.1\n"c" NA 0.9 0.5\n', "abc"),
        (",7,8,9\n7,0.5,0.75,\n8,0.25,0.5,0.1\n9,,0.9,0.5\n", "789"),
        ("# saved by NumPy\n 0.5   0.75 nan\n 0.25  0.5  0.1\n nan   0.9  0.5\n", "123"),
        ("0.5\t0.75\t\n0.25\t0.5\t0.1\n\t0.9\t0.5\n", "123"),
        ("Agent,Opponent,Value\na,a,.5\na,b,1\na,b,.5\nb,a,.25\nb,b,.5\nb,c,.1\nc,b,.9\nc,c,.5\n", "abc"),
    ],
)
def test_every_layout_of_a_table_gives_the_same_game(text, names):
    Path("table.csv").write_bytes(text.encode("utf-8-sig"))
    (game,) = read_games("table.csv")
    assert_close(game.payoffs[0], torch.tensor(TABLE, dtype=torch.float64), equal_nan=True)
    assert_close(game.payoffs[1], game.payoffs[0].T, equal_nan=True)
    assert game.actions == [list(names)] * 2


def test_a_bare_table_with_an_empty_corner_and_an_agent_without_results_keeps_its_rows():
    Path("table.csv").write_text(",0.75,\n0.25,,\n,,\n")
    (game,) = read_games("table.csv")
    assert game.payoffs[0].nan_to_num(-1).tolist() == [[-1, 0.75, -1], [0.25, -1, -1], [-1, -1, -1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,1,2\nc,3,4\n", "'b' heads a column only"),
        (",a,a\na,1,2\na,3,4\n", "the name 'a' twice"),
        ("1 2 3\n4 5 6\n", "line 1 has 3 values, and a square table of 2 rows needs 2"),
        (",a,b\na,1,2\nb,3,60%\n", "line 3, column 'b': '60%' is not a number"),
        ("('a', 'b', 1.0)\n('b', 'a', oops)\n", "line 2 is not of the form"),
        (",a,b\na,,\nb,,\n", "has no payoffs"),
        ("", "is empty"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(text, message):
    Path("table.csv").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        read_games("table.csv")


def test_arrays_workbooks_and_gambit_files_in_one_archive():
    Path("g.nfg").write_text(PAYOFFS, encoding="utf-16")
    pd.DataFrame(TABLE, list("abc"), list("abc")).to_excel("t.xlsx")
    np.save("one.npy", np.arange(12).reshape(2, 3, 2))
    np.savez("many.npz", stack=np.ones((2, 3, 2, 2, 4)), table=TABLE)
    with zipfile.ZipFile("games.zip", "w") as archive:
        for name in ("g.nfg", "t.xlsx", "one.npy", "many.npz"):
            archive.write(name)
    games = {game.name: game for game in read_games("games.zip")}
    assert {name: game.shape for name, game in games.items()} == {
        "g.nfg": (3, 2),
        "many.npz#stack#0": (2, 2, 4),
        "many.npz#stack#1": (2, 2, 4),
        "many.npz#table": (3, 3),
        "one.npy": (3, 2),
        "t.xlsx": (3, 3),
    }
    assert_close(games["t.xlsx"].payoffs, games["many.npz#table"].payoffs, equal_nan=True)


def test_an_array_that_could_be_a_game_or_a_stack_needs_the_option():
    np.save("a.npy", np.ones((3, 2, 4, 4)))
    with pytest.raises(InputError, match="one game of 3 players, or 3 games of 2"):
        read_games("a.npy")
    assert [len(read_games("a.npy", stacked=stacked)) for stacked in (False, True)] == [1, 3]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}], dtype=object), "does not hold arrays of numbers"),
        (np.array([["a"]]), "not an array of real numbers"),
        (np.ones((3, 4)), r"is \(3, 4\)"),
        (np.full((2, 2, 2), np.inf), "infinite"),
    ],
)
def test_a_bad_array_is_refused(array, message):
    np.save("a.npy", array)
    with pytest.raises(InputError, match=message):
        read_games("a.npy")


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ([[NAN, 0.7, 1], [0.2, NAN, NAN], [NAN] * 3], "auto"),
        ([[NAN, 70, 100], [20, NAN, NAN], [NAN] * 3], "percent"),
        ([[NAN, 2, 5], [-3, NAN, NAN], [NAN] * 3], "auto"),
    ],
)
def test_values_become_win_rates_with_mirrored_cells_filled_and_draws_halved(table, values):
    np.save("a.npy", table)
    wins = as_win_rates(read_games("a.npy")[0], values).payoffs[0]
    assert_close(wins, torch.tensor([[NAN, 0.75, 1], [0.25, NAN, NAN], [0, NAN, NAN]]).double(), equal_nan=True)
    if values == "percent":
        with pytest.raises(InputError, match="percent or returns"):
            as_win_rates(read_games("a.npy")[0], "auto")
