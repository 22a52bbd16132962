"""Each format of the user's own, with its labels and without."""

import json
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import soundfile
from PIL import Image
from safetensors.numpy import save_file

from paperrun.conformance.own_data import OwnData
from paperrun.methods.gapn.generated import generated_complex
from paperrun.methods.gapn.structures import write_structure
from tests.running import ROOT

# More than any limit on items at scale=smoke.
NEW = 13


def numbers(labelled, count=60):
    return range(count) if labelled else range(100, 100 + NEW)


def noise(number, *shape):
    return np.random.default_rng(number).random(shape)


def table(row, *labels, suffix="csv", count=60):
    def write(folder, labelled):
        rows = pd.DataFrame(map(row, numbers(labelled, count))).drop(columns=[] if labelled else list(labels))
        path = folder / f"rows.{suffix}"
        rows.to_csv(path, index=False) if suffix == "csv" else rows.to_json(path, orient="records", lines=True)
        return path

    return write


def chats(folder, labelled, keys=("messages", "role", "content"), roles=("system", "user", "assistant")):
    def row(n):
        turns = zip(roles[: 2 + labelled], ("Be brief.", f"Say {n}", f"{n}"), strict=False)
        return json.dumps({keys[0]: [dict(zip(keys[1:], turn, strict=True)) for turn in turns]})

    (folder / "chats.jsonl").write_text("\n".join(map(row, numbers(labelled))))
    return folder / "chats.jsonl"


def text(folder, labelled):
    lines = "\n".join(f"Once there were {n}" for n in numbers(labelled))
    (folder / "text.txt").write_text((ROOT / "tests/fixtures/corpus.txt").read_text() if labelled else lines)
    return folder / "text.txt"


def pictures(folder, labelled, classes="ab", count=60):
    for n in numbers(labelled, count):
        place = folder / classes[n % 2] if labelled and classes else folder
        place.mkdir(exist_ok=True)
        Image.fromarray((255 * noise(n, 32, 32, 3)).astype(np.uint8)).save(place / f"{n}.png")
    return folder


def sounds(folder, labelled):
    for n in numbers(labelled, 24):
        place = folder / "abcd"[n % 4] if labelled else folder
        place.mkdir(exist_ok=True)
        soundfile.write(place / f"{n}.wav", noise(n, 2000) - 0.5, 8000)
    return folder


def captions(folder, labelled):
    files = sorted(path.relative_to(folder) for path in sounds(folder, labelled).rglob("*.wav"))
    columns = {"path": files, "caption": [f"a bell, {path.parent}, then rain {path.stem}" for path in files]}
    pd.DataFrame(columns).iloc[:, : 1 + labelled].to_csv(folder / "clips.csv", index=False)
    return folder / "clips.csv"


def path_graphs(labelled):
    return {n: [(node, node + 1) for node in range(n % 100 + 1)] for n in numbers(labelled, 40)}


def edge_lists(folder, labelled):
    graphs = path_graphs(labelled)
    edges = [(graph, *edge) for graph in graphs for edge in graphs[graph]]
    pd.DataFrame(edges, columns=["graph", "source", "target"]).to_csv(folder / "edges.csv", index=False)
    listed = pd.DataFrame({"graph": list(graphs), "label": [n % 2 for n in graphs]})
    listed.iloc[:, : 1 + labelled].to_csv(folder / "graphs.csv", index=False)
    return folder


def tu(folder, labelled):
    edges, owners = [], []
    for graph, own_edges in enumerate(path_graphs(labelled).values(), 1):
        edges += [np.add(edge, len(owners) + 1) for edge in own_edges]
        owners += [graph] * (len(own_edges) + 1)
    files = {"A": edges, "graph_indicator": owners} | ({"graph_labels": np.arange(owners[-1]) % 2} if labelled else {})
    for name, rows in files.items():
        np.savetxt(folder / f"OWN_{name}.txt", rows, "%d", ", ")
    return folder


def series(folder, labelled):
    days = pd.date_range("2020" if labelled else "2024", periods=200 if labelled else 50)
    pd.DataFrame({"day": days, "sales": noise(labelled, len(days))}).to_csv(folder / "sales.csv", index=False)
    return folder / "sales.csv"


def transitions(folder, labelled):
    steps = np.array(numbers(labelled))
    arrays = {
        "actions": noise(1, len(steps), 2),
        "rewards": steps % 2,
        "terminals": steps % 5 == 4,
        "timeouts": 0 * steps,
    }
    np.savez(folder / "log.npz", observations=noise(labelled, len(steps), 3), **(arrays if labelled else {}))
    return folder / "log.npz"


def episodes(folder, labelled):
    frames = np.zeros((len(numbers(labelled, 20)), 1 + labelled, 30, 30, 3), np.uint8)
    frames[:, :, :6, :6, 0] = 255
    np.savez(folder / "episodes.npz", frames=frames, actions=np.arange(len(frames))[:, None])
    return folder / "episodes.npz"


def games(folder, labelled):
    np.save(folder / "games.npy", np.stack([noise(n, 2, 3, 3) for n in numbers(labelled, 20)]))
    return folder / "games.npy"


def kernels(folder, labelled):
    save_file(
        {"depthwise.weight": noise(labelled, len(numbers(labelled)), 1, 7, 7) - 0.5}, folder / "model.safetensors"
    )
    return folder / "model.safetensors"


def complexes(folder, labelled):
    """Without its label, which is its structure, a complex is the dimers of its chains."""

    def save(name, chains):
        dimers = dict.fromkeys([(0, 1), (1, 2)], 2 * chains[:1])
        actions, placed = list(dimers)[: len(chains) - 1], [chain.points for chain in chains]
        write_structure(folder / f"{name}.cif", SimpleNamespace(chains=chains, dimers=dimers), actions, placed)

    for n in range(12) if labelled else [100]:
        chains = generated_complex(f"c{n}", 3, 3, 0).chains
        for name, some in enumerate(combinations(chains, 2 + labelled)):
            save(f"{n}-{name}", some)
    if not labelled:
        subunits = {chain.name: {"sequence": chain.sequence, "chain_names": [chain.name]} for chain in chains}
        (folder / "subunits.json").write_text(json.dumps(subunits))
    return folder


features = table(lambda n: {"x": n % 7 + n / 100, "colour": "rgb"[n % 3], "label": "ab"[n % 2]}, "label", count=120)
molecules = table(lambda n: {"smiles": "C" * (n % 100 + 1) + "ON"[n >= 100], "label": n % 2}, "label")
reviews = table(lambda n: {"text": f"Review {n}", "label": ["good", "bad"][n % 2]}, "label")
pairs = table(lambda n: {"prompt": f"Say {n}", "response": f"{n}"}, "response")
alpaca = table(lambda n: {"instruction": "Say", "input": f"{n}", "output": f"{n}"}, "output", suffix="jsonl")
sharegpt = partial(chats, keys=("conversations", "from", "value"), roles=("system", "human", "gpt"))
angles = table(lambda n: {"group": f"g{n}", "angle": n, "label": "ab"[n % 2]}, "label")
histograms = table(lambda n: {"group": f"g{n}", "north": n + 1, "south": 9, "label": "ab"[n % 2]}, "label")
problems = table(lambda n: {"problem": f"What is {n} + 1?", "answer": n + 1}, "answer", count=4)
questions = table(
    lambda n: {"question": f"Is it {n}?", "table": [["a"], [f"{n}"]], "answer": "yes"},
    "answer",
    suffix="jsonl",
    count=2,
)
trial = table(
    lambda n: {"id": n, "instrument": "abc"[n % 3], "treatment": int(n % 3 > n % 2), "outcome": noise(n)},
    *("instrument", "treatment", "outcome"),
)
OWN_DATA = {
    "sounds": OwnData("method=bimodal_sep data=sound_folder", sounds, "*.wav", NEW, ["data.query=a bell"]),
    "captions": OwnData(
        "method=bimodal_sep data=captions_file data.singles_path=labelled",
        captions,
        "*.wav",
        NEW,
        ["data.query=a bell"],
    ),
    "ca2fl-table": OwnData("method=ca2fl data=table_file", features, "predictions.csv", NEW),
    "ca2fl-images": OwnData("method=ca2fl data=image_folder", pictures, "predictions.csv", NEW),
    "ca2fl-text": OwnData("method=ca2fl data=labelled_text_file", reviews, "predictions.csv", NEW),
    "transitions": OwnData("method=cde data=transitions_file", transitions, "actions.csv", NEW),
    "questions": OwnData("method=chain_of_table data=questions_file", questions, "answers.csv", NEW),
    # An audit keeps no model. It writes the poison and the queries for its own records.
    "chameleon": OwnData("method=chameleon data=table_file", features, "*.csv", 2),
    "episodes": OwnData("method=cosmos data=episodes_file", episodes, "*.npz", 1),
    "prefixes": OwnData("method=crt data=prefixes_file", table(lambda n: {"text": f"Film {n}"}), "cases.jsonl", NEW),
    "dam": OwnData("method=dam data=series_file data.horizon=6", series, "forecast.csv", 6),
    "dlinear": OwnData("method=dlinear data=series_file data.horizon=6", series, "forecast.csv", 6),
    "dia": OwnData("method=dia data=iv_file", trial, "assignments.csv", NEW, option="data.subjects_path"),
    "diffusion": OwnData("method=diffusion data=table_file method.samples=9", features, "ode.csv", 9),
    "kernels": OwnData("method=dog_kernels data=model_kernels", kernels, "kernels.csv", NEW),
    "text": OwnData("method=emo data=text_file", text, "continuations.jsonl", NEW),
    "pairs": OwnData("method=emo data=instructions_file", pairs, "continuations.jsonl", NEW),
    "alpaca": OwnData("method=emo data=instructions_file", alpaca, "continuations.jsonl", NEW),
    "messages": OwnData("method=emo data=instructions_file", chats, "continuations.jsonl", NEW),
    "sharegpt": OwnData("method=emo data=instructions_file", sharegpt, "continuations.jsonl", NEW),
    "few-shot": OwnData("method=emo data=labelled_text_file", reviews, "predictions.csv", NEW),
    "complexes": OwnData(
        "method=gapn data=complexes_folder data.min_residues=3", complexes, "complexes.csv", 1, ["data=dimers_folder"]
    ),
    "laser-smiles": OwnData("method=laser data=smiles_file", molecules, "predictions.csv", NEW),
    "laser-edges": OwnData("method=laser data=edges_folder", edge_lists, "predictions.csv", NEW),
    "laser-tu": OwnData("method=laser data=tu_folder", tu, "predictions.csv", NEW),
    "angles": OwnData("method=lcot data=angles_file data.unit=degrees", angles, "measures.csv", NEW),
    "histograms": OwnData("method=lcot data=histograms_file", histograms, "measures.csv", NEW),
    "problems": OwnData(
        "method=llemma data=maths_files +data.corpora={words:{weight:1,builtin:word_problems}} method.tasks=[answers]",
        problems,
        "answers.jsonl",
        NEW,
    ),
    "games": OwnData("method=nfg_transformer data=games_file", games, "games.csv", NEW),
    "rqgnn": OwnData("method=rqgnn data=smiles_file", molecules, "scores.csv", NEW),
    "scenes": OwnData(
        "method=zip data=scenes_folder data.classes=[cat]", partial(pictures, classes="", count=2), "overlays/*", NEW
    ),
}
