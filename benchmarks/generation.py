"""Sampling and few-shot answering with distilgpt2 are compared with transformers' `generate`, on one padded batch.

The run fails unless both sides give the same greedy answers, and samples of the same mean surprisal. Each side's
memory is measured in a new process. Both multiply with MKL. paperrun reads the examples that the prompts share only
once, so it gains less the longer the answers are.
"""

import math
from functools import partial

import torch
from transformers import AutoModelForCausalLM

from benchmarks.measure import DEVICE, Rivals, aim, fresh_memory_mb, median_seconds, show
from paperrun.methods.emo.sampling import sample
from paperrun.methods.llemma.answering import Answerer, AnswerOptions
from paperrun.methods.llemma.benchmarks import word_problems
from paperrun.methods.llemma.exemplars import EXEMPLARS
from paperrun.parts.language.backends import Local, Request
from paperrun.parts.language.language_models import load_causal_lm, load_tokenizer, padded
from paperrun.parts.language.sampling import Decoding

MODEL = "distilbert/distilgpt2"
PEER, OURS = "generate", "paperrun"
CONTINUATIONS, PROMPT_TOKENS, SAMPLED_TOKENS = 64, 20, 80
PROBLEMS = 16


def openings(tokenizer) -> list[list[int]]:
    problems = word_problems("test", CONTINUATIONS)
    return [tokenizer.encode(problem.text)[:PROMPT_TOKENS] for problem in problems]


def sampling() -> Rivals:
    """Each gives the new tokens."""
    model, tokenizer = load_causal_lm(MODEL).to(DEVICE), load_tokenizer(MODEL)
    stock = AutoModelForCausalLM.from_pretrained(MODEL).to(DEVICE)
    prompts = openings(tokenizer)
    tokens, mask = padded(prompts, DEVICE, left=True)
    lengths = {"min_new_tokens": SAMPLED_TOKENS, "max_new_tokens": SAMPLED_TOKENS}

    def peer() -> list[list[int]]:
        made = stock.generate(
            tokens, attention_mask=mask, do_sample=True, top_k=0, pad_token_id=tokenizer.eos_token_id, **lengths
        )
        return made[:, tokens.shape[1] :].tolist()

    def ours() -> list[list[int]]:
        uniforms = torch.rand(len(prompts), SAMPLED_TOKENS, dtype=torch.float64)
        return sample(model, tokenizer, prompts, uniforms, Decoding(), may_end=False)

    return {PEER: peer, OURS: ours}


@torch.no_grad()
def are_equally_surprising(*samples: list[list[int]]) -> bool:
    model = load_causal_lm(MODEL).to(DEVICE)
    prompts = openings(load_tokenizer(MODEL))

    def surprisal(rows: list[list[int]]) -> float:
        losses = []
        for prompt, row in zip(prompts, rows, strict=True):
            ids, labels = (torch.tensor([start + row], device=DEVICE) for start in (prompt, [-100] * len(prompt)))
            losses.append(model(ids, labels=labels).loss)
        return float(torch.stack(losses).mean())

    return math.isclose(*map(surprisal, samples), rel_tol=0.1)


def few_shot(length: int) -> Rivals:
    """Each gives the answers' texts."""
    model, tokenizer = load_causal_lm(MODEL).to(DEVICE), load_tokenizer(MODEL)
    stock = AutoModelForCausalLM.from_pretrained(MODEL).to(DEVICE)
    backend = partial(Local, model, tokenizer, chat=False, sequences=PROBLEMS)
    options = AnswerOptions(shots=8, max_tokens=96, votes=0, program_votes=0, temperature=1, top_p=1, limit=None)
    answerer = Answerer("word", EXEMPLARS["word"], options, None)
    prompts = [answerer.prompt(problem, backend())[0] for problem in word_problems("test", PROBLEMS)]
    tokens, mask = padded([tokenizer.encode(prompt) for prompt in prompts], DEVICE, left=True)

    def peer() -> list[str]:
        made = stock.generate(tokens, attention_mask=mask, max_new_tokens=length, pad_token_id=tokenizer.eos_token_id)
        return tokenizer.batch_decode(made[:, tokens.shape[1] :], skip_special_tokens=True)

    def ours() -> list[str]:
        return [reply.texts[0] for reply in backend().run([Request(text, max_tokens=length) for text in prompts])]

    return {PEER: peer, OURS: ours}


def compare(job: str, build, agree, what: str, bound: float) -> list[str]:
    rivals = build()
    if not agree(rivals[PEER](), rivals[OURS]()):
        raise SystemExit(f"The two sides disagree on {job}, so their speeds do not compare.")
    seconds = median_seconds(rivals, 3)
    memory = {name: fresh_memory_mb(build, name) for name in rivals}
    speed = seconds[PEER] / seconds[OURS]
    aim(f"{what}, against generate", speed, bound)
    times, peaks = f"{seconds[OURS]:.1f} / {seconds[PEER]:.1f}", f"{memory[OURS]:,.0f} / {memory[PEER]:,.0f}"
    return [job, times, f"{speed:.2f}x", peaks, f"{memory[OURS] / memory[PEER]:.2f}"]


if __name__ == "__main__":
    torch.manual_seed(0)
    job = f"{CONTINUATIONS} continuations of {SAMPLED_TOKENS} tokens"
    rows = [compare(job, sampling, are_equally_surprising, "sampling", 1.5)]
    for length in (32, 96):
        job = f"{PROBLEMS} eight-shot answers of {length} tokens"
        rows.append(compare(job, partial(few_shot, length), list.__eq__, "few-shot answers", 2.5))
    show("paperrun / generate", ["job", "seconds", "speed", "extra MB", "of generate's"], rows)
