import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.file_server import serve_data_set, serve_model, serving_files, with_hub
from tools.check_sources import targets

# No commit of these is known to us.
ON_A_BRANCH = ("pvlib/pvlib-python", "ppasupat/WikiTableQuestions", "Yale-LILY/FeTaQA")


def test_every_kind_of_source_in_the_configs_is_found_and_github_is_pinned():
    found = targets([])
    models = ("meta-llama/Llama-2-13b-chat-hf", "EleutherAI/llemma_7b", "facebook/convnextv2-huge-22k-384")
    assert {("model", name) for name in (*models, "databricks/dolly-v2-7b")} <= set(found)
    assert {("dataset", "Salesforce/wikitext"), ("dataset", "EleutherAI/proof-pile-2")} <= set(found)
    assert ("url", "https://s3.amazonaws.com/images.cocodataset.org/zips/val2017.zip") in found
    on_github = [name for _, name in found if "github" in name and not any(map(name.__contains__, ON_A_BRANCH))]
    assert len(on_github) > 50
    assert [url for url in on_github if not re.search(r"/[0-9a-f]{7,40}[/.]", url)] == []


@pytest.mark.slow
def test_what_is_gone_is_named_and_fails_the_check():
    with serving_files() as server:
        server.files = {"/a.csv": b"1", "/b.csv": (200, b"Sign in", {"Content-Type": "text/html"})}
        serve_model(server, ["config.json"])
        serve_data_set(server, "lab/texts", {})
        part = {"url": f"{server.url}/a.csv", "mirrors": [f"{server.url}/b.csv", f"{server.url}/c.csv"]}
        config = {"source": {"hub": "lab/texts", "parts": {"a": part}}, "model": "${by_scale:lab/model,lab/gone}"}
        Path("conf").mkdir()
        Path("conf/one.yaml").write_text(yaml.safe_dump(config))
        done = with_hub(server, "conf", command=[sys.executable, "-m", "tools.check_sources"])
    assert done.status == 1
    for words in ("the model lab/gone", "b.csv gave a web page", "c.csv (status 404)", "3 of 6 sources are there"):
        assert words in done.output
