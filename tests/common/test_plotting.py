from paperrun.common.plotting import panels


def test_a_log_axis_has_plain_numbers(tmp_path):
    with panels(tmp_path / "figure.png", 2) as (wide, narrow):
        wide.semilogy([1, 1000])
        narrow.semilogx([2, 6], [0, 1])
    assert {"1", "10", "100", "1000"} <= {label.get_text() for label in wide.get_yticklabels()}
    assert {"2", "3", "4", "6"} <= {label.get_text() for label in narrow.get_xticklabels(minor=True)}
