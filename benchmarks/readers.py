"""Reading tables at two sizes is compared with pandas, and tokenising a corpus is timed. Each runs in a new process.

Times are the process's CPU time, which other work on the machine disturbs less. The two readers take turns.

The long table has an id, a text, a number and a date. The wide one has 200 rows of numbers. pandas is told the format,
uses its default parser and checks nothing. paperrun finds the header and the separator, and checks every cell.
In a long CSV file, Arrow's parsing and the conversions take about as long as pandas. The rest goes to decoding, and to
looking for stray quotation marks and repeated headers.
"""

import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.measure import aim, extra_memory_mb, show
from paperrun.configs.catalog import Catalog
from paperrun.data.tables import Column, read_table
from paperrun.data.text.pydoc import paragraphs
from paperrun.data.text.tokens import Tokenization
from paperrun.parts.language import language_models
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate

COLUMNS = [Column("id", "label"), Column("text"), Column("amount", "number"), Column("time", "date")]
FORMATS: dict[str, tuple[Callable, Callable]] = {
    "csv": (
        lambda table, path: table.to_csv(path, index=False),
        lambda path, dates: pd.read_csv(path, parse_dates=dates),
    ),
    "jsonl": (
        lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
        lambda path, dates: pd.read_json(path, lines=True, convert_dates=dates),
    ),
    "parquet": (pd.DataFrame.to_parquet, lambda path, dates: pd.read_parquet(path)),
}
TOKENIZER = "distilbert/distilgpt2"
REPEATS = 5


def long_table(rows: int) -> pd.DataFrame:
    ids = pd.Series(np.arange(rows)).astype(str).str.zfill(8)
    amounts, times = np.random.default_rng(0).normal(size=rows), pd.date_range("2020-01-01", periods=rows, freq="min")
    return pd.DataFrame({"id": ids, "text": "Café, order " + ids, "amount": amounts, "time": times})


def wide_table(columns: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(200, columns))).add_prefix("x")


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def read(path: Path, is_wide: bool) -> tuple[float, float, float]:
    """Our seconds, pandas', and our extra memory."""
    ours = partial(read_table, path, [], rest="number") if is_wide else partial(read_table, path, COLUMNS)
    peer = partial(FORMATS[path.suffix[1:]][1], path, [] if is_wide else ["time"])
    memory = extra_memory_mb(ours, on_host=True)
    turns = [(_seconds(ours), _seconds(peer)) for _ in range(REPEATS)]
    seconds, peer_seconds = map(statistics.median, zip(*turns, strict=True))
    return seconds, peer_seconds, memory


def tokenize(path: Path) -> tuple[float, float]:
    """Seconds, and the whole process's peak memory with no model loaded."""
    os.environ["PAPERRUN_CACHE"] = str(path.parent / "cache")
    data = instantiate(Composer(Catalog()).config(["method=emo", "data=text_file", f"data.path={path}"]), "data")
    tokenization = Tokenization(language_models.load_tokenizer(TOKENIZER), TOKENIZER, 1024)

    def work() -> None:
        data.load("fit")
        data.tokenize(tokenization)
        data.item_sets("test")
        for step in range(100):
            data.train_batch(step, 0, 1)

    before = psutil.Process().memory_info().rss / 1e6
    start = time.process_time()
    extra = extra_memory_mb(work, on_host=True)
    return time.process_time() - start, before + extra


def tables(folder: Path, in_new_process: Callable) -> None:
    rows = []
    for shape, make, size, bound in (("long", long_table, 100_000, 1.5), ("wide", wide_table, 500, 5)):
        for suffix, (save, _) in FORMATS.items():
            times = []
            for table in map(make, (size, 10 * size)):
                save(table, path := folder / f"table.{suffix}")
                seconds, peer, memory = in_new_process(read, (path, shape == "wide"))
                figures = [f"{peer:.3f}", f"{seconds:.3f}", f"{seconds / peer:.2f}x", f"{memory:.0f}"]
                rows.append([suffix, "{:,} x {:,}".format(*table.shape), *figures])
                aim(f"a {shape} table's time over pandas'", seconds / peer, bound, is_upper=True)
                times.append(seconds)
            aim("the time for ten times the size", times[1] / times[0], 12, is_upper=True)
    show("Reading a table", ["format", "cells", "pandas, s", "paperrun, s", "over pandas", "extra MB"], rows)


def corpora(folder: Path, in_new_process: Callable) -> None:
    text, rows = list(paragraphs()), []
    for copies in (15, 150):
        path = folder / f"corpus{copies}.txt"
        path.write_text("".join(f"{copy} {line}\n" for copy in range(copies) for line in text))
        seconds, memory = in_new_process(tokenize, (path,))
        rows.append([f"{path.stat().st_size / 1e6:.0f}", f"{seconds:.1f}", f"{memory:.0f}"])
    show("Splitting and tokenising a corpus", ["text MB", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.measure", "paperrun.data.text.corpus", language_models.__name__])
    with tempfile.TemporaryDirectory() as scratch, context.Pool(1, maxtasksperchild=1) as pool:
        tables(Path(scratch), pool.apply)
        corpora(Path(scratch), pool.apply)
