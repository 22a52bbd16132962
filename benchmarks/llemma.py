"""Few-shot answers from distilgpt2 beside transformers' `generate`, and the overlap check by the number of items."""

import random

import torch

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.llemma import WindowIndex
from paperrun.methods.llemma.answering import Answerer, AnswerOptions
from paperrun.methods.llemma.benchmarks import word_problems
from paperrun.methods.llemma.exemplars import EXEMPLARS
from paperrun.parts.language.backends import Local, Request
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer, padded

MODEL, PROBLEMS, WINDOW = "distilbert/distilgpt2", 16, 30


def few_shot():
    model, tokenizer, rows = load_causal_lm(MODEL).to(DEVICE), load_tokenizer(MODEL), []
    options = AnswerOptions(shots=8, max_tokens=96, votes=0, program_votes=0, temperature=1, top_p=1, limit=None)
    answerer, sizer = (
        Answerer("word", EXEMPLARS["word"], options, None),
        Local(model, tokenizer, chat=False, sequences=1),
    )
    prompts = [answerer.prompt(own, sizer)[0] for own in word_problems("test", PROBLEMS)]
    tokens, mask = padded([tokenizer.encode(own) for own in prompts], DEVICE, left=True)
    for length in (32, 96):

        def plain(length=length):
            made = model.generate(
                tokens, attention_mask=mask, max_new_tokens=length, pad_token_id=tokenizer.eos_token_id
            )
            return tokenizer.batch_decode(made[:, tokens.shape[1] :], skip_special_tokens=True)

        def own(length=length):
            backend = Local(model, tokenizer, chat=False, sequences=PROBLEMS)
            return [reply.texts[0] for reply in backend.run([Request(text, max_tokens=length) for text in prompts])]

        assert length > 32 or plain() == own()
        times = median_seconds({"plain": plain, "own": own}, 3)
        aim("few-shot answers, against generate", times["plain"] / times["own"], 2)
        rows.append([str(length), *(f"{own:.1f}" for own in times.values()), f"{times['plain'] / times['own']:.2f}x"])
    show(
        f"{PROBLEMS} prompts of {tokens.shape[1]} tokens in one batch",
        ["new tokens", "generate, s", "paperrun, s", "speed"],
        rows,
    )


def overlap():
    draws, words, rows = random.Random(0), [f"w{number}" for number in range(5000)], []
    documents = [" ".join(draws.choices(words, k=1000)) for _ in range(200)]
    for count in (10, 1000, 10000):
        items = [draws.choices(words, k=60) for _ in range(count)]
        index = WindowIndex(list(map(" ".join, items)), WINDOW)
        windows = [{tuple(own[at : at + WINDOW]) for at in range(len(own) - WINDOW + 1)} for own in items]

        def each_item(windows=windows):
            for split in map(str.split, documents):
                found = {tuple(split[at : at + WINDOW]) for at in range(len(split) - WINDOW + 1)}
                yield [number for number, own in enumerate(windows) if not own.isdisjoint(found)]

        times = median_seconds(
            {"loop": lambda: list(each_item()), "own": lambda index=index: list(map(index.hits, documents))}, 3
        )
        rows.append([f"{count:,}", *(f"{1000 * own:.0f}" for own in times.values())])
    show("200,000 words against the test items", ["items", "a loop over items, ms", "paperrun, ms"], rows)


if __name__ == "__main__":
    with torch.no_grad():
        few_shot()
    overlap()
