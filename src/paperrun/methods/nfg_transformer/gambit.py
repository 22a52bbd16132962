"""Gambit's .nfg files, in the payoff format and the outcome format."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import torch

from paperrun.common.errors import InputError
from paperrun.methods.nfg_transformer.game import MOST_PLAYERS, Game, numbers

# A string that is never closed falls through to the last alternative, as a lone quotation mark.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{},]|[^\s{},"]+|"', re.DOTALL)
_NUMBER = re.compile(r"[+-]?(?:\d+/\d+|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)", re.ASCII)
_COUNT = re.compile(r"\d{1,12}", re.ASCII)


class _Token(NamedTuple):
    # Empty at the end of the file.
    text: str
    line: int


def _tokens(text: str) -> Iterator[_Token]:
    line = 1
    position = 0
    for match in _TOKEN.finditer(text):
        line = line + text.count("\n", position, match.start())
        position = match.start()
        yield _Token(match[0], line)
    while True:
        yield _Token("", line)


class _Parser:
    def __init__(self, text: str, where: str) -> None:
        self.where = where
        self.tokens = _tokens(text)
        self.next = next(self.tokens)

    def error(self, expected: str) -> InputError:
        named = {"": "the end of the file", '"': "a quotation mark that is never closed"}
        found = named.get(self.next.text, repr(self.next.text[:40]))
        return InputError(f"{self.where}, line {self.next.line}: expected {expected}, and found {found}.")

    def take(self) -> str:
        taken = self.next
        self.next = next(self.tokens)
        return taken.text

    def skips(self, text: str) -> bool:
        if found := self.next.text == text:
            self.take()
        return found

    def expect(self, *choices: str, expected: str) -> None:
        if not any(map(self.skips, choices)):
            raise self.error(expected)

    @property
    def at_string(self) -> bool:
        return self.next.text.startswith('"') and len(self.next.text) > 1

    def string(self, expected: str) -> str:
        if not self.at_string:
            raise self.error(f"{expected} in quotation marks")
        return unicodedata.normalize("NFC", re.sub(r'\\(["\\])', r"\1", self.take()[1:-1]))

    def names(self, what: str, fewest: int) -> list[str]:
        self.expect("{", expected=f"{{ before the {what}s")
        names: list[str] = []
        while len(names) < fewest or not self.skips("}"):
            names.append(self.string(f"the name of {what} {len(names) + 1}") or str(len(names) + 1))
        return names

    def count(self, expected: str, lowest: int, highest: float = math.inf) -> int:
        if not _COUNT.fullmatch(self.next.text) or not lowest <= int(self.next.text) <= highest:
            raise self.error(expected)
        return int(self.take())

    def number(self, expected: str) -> float:
        if _NUMBER.fullmatch(self.next.text):
            top, _, bottom = self.next.text.partition("/")
            divisor = float(bottom or 1)
            if divisor and math.isfinite(value := float(top) / divisor):
                self.take()
                return value
        raise self.error(f"{expected}, a finite number such as 2, -0.5 or 3/4")

    def outcome(self, players: int) -> list[float]:
        self.expect("{", expected="{ before an outcome, or } after the last")
        self.string("the outcome's name")
        payoffs = []
        for player in range(players):
            payoffs.append(self.number(f"the outcome's payoff for player {player + 1}"))
            self.skips(",")
        self.expect("}", expected=f"}} after the outcome's {players} payoffs")
        return payoffs

    def payoffs(self, players: int, joint_actions: int) -> list[list[float]]:
        """A row for each joint action. The list grows as it is read, so a header cannot claim memory."""
        if not self.skips("{"):
            return [
                [
                    self.number(f"payoff {row * players + p + 1:,} of {joint_actions * players:,}")
                    for p in range(players)
                ]
                for row in range(joint_actions)
            ]
        outcomes = [[0.0] * players]
        while not self.skips("}"):
            outcomes.append(self.outcome(players))
        last = len(outcomes) - 1
        return [
            outcomes[self.count(f"the outcome, 0 to {last}, of joint action {row + 1:,} of {joint_actions:,}", 0, last)]
            for row in range(joint_actions)
        ]


def parse_nfg(text: str, name: str = "game", where: str | None = None) -> Game:
    """Payoffs are float64. `where` stands for the text in errors."""
    parser = _Parser(text, where or name)
    for choices in (["NFG"], ["1"], ["R", "D"]):
        parser.expect(*choices, expected="the header NFG 1 R")
    parser.string("the title")
    players = parser.names("player", 2)
    if len(players) > MOST_PLAYERS:
        raise InputError(f"{parser.where}, line {parser.next.line}: there are more than {MOST_PLAYERS} players.")
    parser.expect("{", expected="{ before the actions")
    labels = [parser.names("action", 1) for _ in players] if parser.next.text == "{" else []
    shape = [*map(len, labels)] or [parser.count(f"the number of actions of {who!r}", 1) for who in players]
    parser.expect("}", expected=f"}} after the actions of {len(players)} players")
    if parser.at_string:
        parser.take()
    rows = parser.payoffs(len(players), math.prod(shape))
    parser.expect("", expected="the end of the file, as every joint action has its payoffs")
    # The first player's action changes fastest.
    payoffs = torch.tensor(rows, dtype=torch.float64).view(*reversed(shape), len(players))
    return Game(
        name, payoffs.permute(*reversed(range(payoffs.ndim))).contiguous(), players, labels or [*map(numbers, shape)]
    )
