defaults:
  - _labelled_text
  - _self_

name: tweet_emotion
about:
  summary: TweetEval's four emotions.
  credit: Mohammad et al. (2018); Barbieri et al. (2020). The terms of SemEval-2018 and of Twitter apply.
template: '"{text}" It expresses {label}.'  # how an example is written, from {text} and {label}
labels: {"0": anger, "1": joy, "2": optimism, "3": sadness}
source:
  folder: tweet_emotion
  hub: cardiffnlp/tweet_eval
  hub_config: emotion
  parts:
    train: {rows: 3257}
    val: {hub_split: validation, rows: 374}
    test: {rows: 1421}
