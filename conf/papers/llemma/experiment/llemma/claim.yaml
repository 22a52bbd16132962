# @package _global_
# distilgpt2 after 15,000 tokens of the small mixture, of WikiText, or of nothing (about 10 minutes of one core).
# For each trained arm, 2e-5 was the better of 2e-5 and 1e-4 on 20 other MATH-500 problems at seed 100.
# scale=paper trains Code Llama 7B on Proof-Pile-2.
study:
  seeds: 3
  overrides:
    - data=${by_scale:small_maths,small_maths,proof_pile_2}
    - data.val_sequences=${by_scale:2,2,256}
    - data.eval_limit=${by_scale:4,40,'null'}
    - method.answers.limit=${by_scale:4,8,'null'}
    - trainer.max_steps=${by_scale:4,30,48000}
    - trainer.validate_first=${by_scale:false,false,true}
  arms:
    llemma: {}
    llemma_base: {deterministic: true}
    wikitext:
      overrides: [method=llemma, data=small_maths, data.corpora.papers.weight=0, data.corpora.word_problems.weight=0, data.corpora.code.weight=0]
  statements:
    - {text: "At the paper's scale, continued pretraining raises accuracy on MATH.", metric: test/accuracy, arm: llemma, against: llemma_base, above: 0, unit: items, requires: {scale: paper}}
    - {text: It lowers the perplexity of MATH-500's solutions., ours: true, metric: test/solution_perplexity, arm: llemma, against: llemma_base, below: 0, unit: seeds}
    - {text: It does so more than equal training on WikiText., ours: true, metric: test/solution_perplexity, arm: llemma, against: wikitext, below: 0, unit: seeds}
