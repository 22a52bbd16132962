defaults:
  - _text
  - _self_

name: gpt2_output
about:
  summary: OpenAI's pure samples from GPT-2 large, the corpus of the paper's oracle experiment (synthetic).
  credit: OpenAI's GPT-2 output data set.
synthetic: true  # true marks the text as generated, wherever results are shown
source:
  folder: gpt2_output
  parts:
    train: {url: "https://openaipublic.blob.core.windows.net/gpt-2/output-dataset/v1/large-762M.train.jsonl", rows: 250000}
    val: {url: "https://openaipublic.blob.core.windows.net/gpt-2/output-dataset/v1/large-762M.valid.jsonl", rows: 5000}
    test: {url: "https://openaipublic.blob.core.windows.net/gpt-2/output-dataset/v1/large-762M.test.jsonl", rows: 5000}
