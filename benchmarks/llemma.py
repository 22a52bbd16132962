"""Few-shot answering with distilgpt2 is compared with transformers' `generate`. The overlap check is also timed."""

import random

import torch

from benchmarks.measure import DEVICE, aim, median_seconds, show
from paperrun.methods.llemma import WindowIndex
from paperrun.methods.llemma.answering import Answerer, AnswerOptions
from paperrun.methods.llemma.benchmarks import word_problems
from paperrun.methods.llemma.exemplars import EXEMPLARS
from paperrun.parts.language.backends import Local, Request
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer, padded

MODEL = "distilbert/distilgpt2"
PROBLEMS = 16
WINDOW = 30


def few_shot():
    model = load_causal_lm(MODEL).to(DEVICE)
    tokenizer = load_tokenizer(MODEL)
    rows = []
    options = AnswerOptions(shots=8, max_tokens=96, votes=0, program_votes=0, temperature=1, top_p=1, limit=None)
    answerer = Answerer("word", EXEMPLARS["word"], options, None)
    sizer = Local(model, tokenizer, chat=False, sequences=1)
    prompts = [answerer.prompt(problem, sizer)[0] for problem in word_problems("test", PROBLEMS)]
    tokens, mask = padded([tokenizer.encode(prompt) for prompt in prompts], DEVICE, left=True)
    for length in (32, 96):

        def plain(length=length):
            made = model.generate(
                tokens, attention_mask=mask, max_new_tokens=length, pad_token_id=tokenizer.eos_token_id
            )
            return tokenizer.batch_decode(made[:, tokens.shape[1] :], skip_special_tokens=True)

        def ours(length=length):
            backend = Local(model, tokenizer, chat=False, sequences=PROBLEMS)
            return [reply.texts[0] for reply in backend.run([Request(text, max_tokens=length) for text in prompts])]

        assert length > 32 or plain() == ours()
        times = median_seconds({"plain": plain, "ours": ours}, 3)
        aim("few-shot answers, against generate", times["plain"] / times["ours"], 2)
        rows.append(
            [str(length), *(f"{seconds:.1f}" for seconds in times.values()), f"{times['plain'] / times['ours']:.2f}x"]
        )
    show(
        f"{PROBLEMS} prompts of {tokens.shape[1]} tokens in one batch",
        ["new tokens", "generate, s", "paperrun, s", "speed"],
        rows,
    )


def overlap():
    draws = random.Random(0)
    words = [f"w{number}" for number in range(5000)]
    rows = []
    documents = [" ".join(draws.choices(words, k=1000)) for _ in range(200)]
    for count in (10, 1000, 10000):
        items = [draws.choices(words, k=60) for _ in range(count)]
        index = WindowIndex(list(map(" ".join, items)), WINDOW)
        windows = [{tuple(item[at : at + WINDOW]) for at in range(len(item) - WINDOW + 1)} for item in items]

        def each_item(windows=windows):
            for split in map(str.split, documents):
                found = {tuple(split[at : at + WINDOW]) for at in range(len(split) - WINDOW + 1)}
                yield [number for number, of_item in enumerate(windows) if not of_item.isdisjoint(found)]

        times = median_seconds(
            {"loop": lambda: list(each_item()), "ours": lambda index=index: list(map(index.hits, documents))}, 3
        )
        rows.append([f"{count:,}", *(f"{1000 * seconds:.0f}" for seconds in times.values())])
    show("200,000 words against the test items", ["items", "a loop over items, ms", "paperrun, ms"], rows)


if __name__ == "__main__":
    with torch.no_grad():
        few_shot()
    overlap()
