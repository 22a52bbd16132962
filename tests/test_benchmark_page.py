import math

import pytest

from benchmarks import page


def case(value, bound=3, *, is_upper=False):
    return {"aim": "a step", "value": value, "bound": bound, "unit": "x", "is_upper": is_upper}


@pytest.mark.parametrize(
    ("cases", "ending"),
    [
        ([case(3), case(1234.5)], "| at least 3x | 3x to 1,234x | met |"),
        ([case(4), case(2.75)], "| at least 3x | 2.75x to 4x | **missed** in 1 of 2 |"),
        ([case(4, is_upper=True)], "| at most 3x | 4x | **missed** |"),
        ([case(math.nan)], "| **missed** |"),
    ],
)
def test_a_figure_on_the_wrong_side_of_its_aim_is_a_miss(cases, ending):
    assert page.aim_row("lcot", cases).endswith(ending)


def test_renewing_one_benchmark_keeps_the_others():
    def add(text, name, value):
        return page.renewed(text, name, f"About {name}.", [{"table": f"| {value} ms |"}, case(value)])

    again = add(add(add("", "zip", 1), "dam", 5), "zip", 7)
    assert again == add(add("", "dam", 5), "zip", 7)
    assert "| 5 ms |" in again
    assert "missed" not in again


def test_a_benchmark_that_fails_leaves_the_page_and_fails_the_command(tmp_path):
    (file := tmp_path / "performance.md").write_text("earlier")
    with pytest.raises(SystemExit, match="No figures came from absent"):
        page.main(file, ["absent"])
    assert file.read_text() == "earlier"
