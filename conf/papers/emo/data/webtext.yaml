defaults:
  - _text
  - _self_

name: webtext
about:
  summary: The released test set of WebText, split here into three.
  credit: OpenAI's GPT-2 output data set.
source:
  folder: webtext
  parts:
    train: {url: "https://openaipublic.blob.core.windows.net/gpt-2/output-dataset/v1/webtext.test.jsonl", rows: 5000}
