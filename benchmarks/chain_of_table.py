"""Scoring a prompt's answer options with SmolLM2-135M is compared with one forward pass for each option.

An endpoint's concurrency is measured on a local server that answers after 0.1 s.
"""

import time

import torch

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.chain_of_table import Chain, Decoding, solve
from paperrun.methods.chain_of_table.generated import generated
from paperrun.methods.chain_of_table.operations import OPERATIONS
from paperrun.methods.chain_of_table.prompts import Prompts
from paperrun.parts.language.backends import Endpoint, EndpointOptions, Local, Request
from paperrun.parts.language.language_models import load_generator, load_tokenizer
from tests.stub_endpoint import completion, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LATENCY_SECONDS = 0.1


@torch.no_grad()
def option_scoring():
    model = load_generator(MODEL).to(DEVICE)
    tokenizer = load_tokenizer(MODEL)
    question = generated(0, 0, 8)[0]
    prompt = Prompts("answer").plan(OPERATIONS, []).text(question.table, question.text, 0)

    def shared():
        # A new backend, so that nothing is remembered from the repeat before.
        return Local(model, tokenizer, chat=False, sequences=16).run([Request(prompt, "score", OPERATIONS)])[0].scores

    def one_pass_each():
        scores = []
        for tokens in (tokenizer.encode(f" {option}") for option in OPERATIONS):
            ids = torch.tensor([tokenizer.encode(prompt) + tokens], device=DEVICE)
            logits = model(ids, logits_to_keep=len(tokens) + 1, use_cache=False).logits[0, :-1]
            scores.append(-torch.nn.functional.cross_entropy(logits, ids[0, -len(tokens) :]).item())
        return scores

    torch.testing.assert_close(shared(), one_pass_each(), atol=1e-3, rtol=0)
    return f"5 options after {len(tokenizer.encode(prompt))} tokens", median_seconds(
        {"plain": one_pass_each, "ours": shared}, 3
    )


def concurrency():
    def respond(body):
        time.sleep(LATENCY_SECONDS)
        return completion(*["select_row(1)"] * body.get("n", 1))

    questions = [generated(0, number, 8)[0] for number in range(32)]
    with serving(respond) as server:

        def at(count):
            backend = Endpoint("stub", EndpointOptions(url=server.url, concurrency=count), chat=True)
            return lambda: solve(questions, Chain(Decoding()), backend)

        seconds = median_seconds({"plain": at(1), "ours": at(16)}, 1)
    aim("concurrency 16, against 1", seconds["plain"] / seconds["ours"], 8)
    return "32 chains, concurrency 1 against 16", seconds


if __name__ == "__main__":
    measured = (option_scoring(), concurrency())
    rows = [
        [name, f"{seconds['plain']:.2f}", f"{seconds['ours']:.2f}", f"{seconds['plain'] / seconds['ours']:.1f}x"]
        for name, seconds in measured
    ]
    show("Language-model backends", ["", "plain, s", "paperrun, s", "speed"], rows)
