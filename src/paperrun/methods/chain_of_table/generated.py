"""Invented tables with questions whose chains and answers are known."""

import random

from paperrun.common.seeding import derive_seed
from paperrun.methods.chain_of_table.operations import Call
from paperrun.methods.chain_of_table.solving import Question
from paperrun.methods.chain_of_table.table import Table

_REGIONS = ("north", "south", "east")
_GOODS = ("tea", "rice", "salt")


def generated(seed: int, number: int, size: int) -> tuple[Question, list[Call]]:
    """In turn a look-up, a count, a superlative, and a count of what must first be taken out of the cells."""
    draws = random.Random(derive_seed(seed, "table", number))
    shops = draws.sample(range(10, 10 + 5 * size), size)
    sales = draws.sample(range(100, 100 + 50 * size), size)
    regions = draws.choices(_REGIONS, k=size)
    goods = draws.choices(_GOODS, k=size)
    rows = [[f"shop {shops[at]} ({regions[at]})", goods[at], str(sales[at])] for at in range(size)]
    row = draws.randrange(size)
    text, answer, chain = (
        (f"what are the sales of shop {shops[row]}?", sales[row], [Call("select_row", ((row + 1,),))]),
        (f"how many shops sell {goods[row]}?", goods.count(goods[row]), [Call("group_by", ("goods",))]),
        (
            "which shop has the highest sales?",
            f"shop {shops[sales.index(max(sales))]}",
            [Call("sort_by", ("sales", True, "number"))],
        ),
        (
            f"how many shops are in the {regions[row]}?",
            regions.count(regions[row]),
            [Call("add_column", ("region", tuple(regions))), Call("group_by", ("region",))],
        ),
    )[number % 4]
    table = Table.of([["shop", "goods", "sales"], *rows])
    return Question(table, text, "answer", f"generated-{number}", (str(answer),)), chain
