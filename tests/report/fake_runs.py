"""Run directories with chosen numbers in them."""

from pathlib import Path

from paperrun.store.run import RunDirectory, new_result


def write_run(
    name, method, seed, metrics, *, status="finished", arm=None, items=None, data=None, made_from=None, **options
):
    config = {
        "seed": seed,
        "scale": "quick",
        "stage": "fit",
        "arm": arm,
        "method": {"name": method, "about": {"better": {"error": "min", "accuracy": "max"}}, **options},
        "data": {"name": "points"},
    }
    facts = {"command": f"paperrun method={method}", "data": {"fingerprint": "abc", **(data or {})}, "wall_time_s": 2.0}
    run = RunDirectory(Path(name))
    run.write_config(config)
    run.write_result(new_result(config, facts | (made_from or {})) | {"status": status, "metrics": metrics})
    run.curves_file.write_text(f"step,train/loss\n1,{seed + 2}\n2,{seed + 1}\n")
    if items:
        run.write_item_scores(items)
