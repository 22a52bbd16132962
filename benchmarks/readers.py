"""Reading a table of an id, a text, a number and a date, and tokenising a corpus. Each in a new process.

pandas is told the format and checks nothing. paperrun checks every cell, which is what makes it slower.
"""

import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.measure import extra_memory_mb, show
from paperrun.data.tables import Column, read_table
from paperrun.data.text.pydoc import paragraphs
from paperrun.data.text.tokens import Tokenization
from paperrun.parts.language import language_models
from paperrun.runner.config.catalog import Catalog
from paperrun.runner.config.compose import Composer
from paperrun.runner.config.targets import instantiate

COLUMNS = [Column("id", "label"), Column("text"), Column("amount", "number"), Column("time", "date")]
# pandas is told the format, and checks nothing.
FORMATS = {
    "csv": (lambda table, path: table.to_csv(path, index=False), lambda path: pd.read_csv(path, parse_dates=["time"])),
    "jsonl": (
        lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
        lambda path: pd.read_json(path, lines=True, convert_dates=["time"]),
    ),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
}
TOKENIZER = "distilbert/distilgpt2"


def _timed(work: Callable[[], object]) -> tuple[float, float]:
    start = time.perf_counter()
    memory = extra_memory_mb(work, on_host=True)
    return time.perf_counter() - start, memory


def read(path: Path, ours: bool) -> tuple[float, float]:
    return _timed(lambda: read_table(path, COLUMNS) if ours else FORMATS[path.suffix[1:]][1](path))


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
    seconds, extra = _timed(work)
    return seconds, before + extra


def main(folder: Path, in_new_process: Callable) -> None:
    random, rows = np.random.default_rng(0), []
    for suffix, (save, _) in FORMATS.items():
        for size in (100_000, 1_000_000):
            ids = pd.Series(np.arange(size)).astype(str).str.zfill(8)
            times = pd.date_range("2020-01-01", periods=size, freq="min")
            table = {"id": ids, "text": "Café, order " + ids, "amount": random.normal(size=size), "time": times}
            save(pd.DataFrame(table), path := folder / f"table.{suffix}")
            (seconds, memory), (peer, _) = (in_new_process(read, (path, ours)) for ours in (True, False))
            rows.append([suffix, f"{size:,}", f"{seconds:.2f}", f"{memory:.0f}", f"{seconds / peer:.1f}x"])
    show("Reading a table of four columns", ["format", "rows", "seconds", "extra MB", "time against pandas"], rows)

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
        main(Path(scratch), pool.apply)
