# @package _global_
# A short form of emo/claim: distilgpt2 for 100 steps and 192 prompts, with GPT-2 as an oracle (about 45 minutes).
# At this size MLE's MAUVE is already about 0.93. That leaves no room for the paper's gain of 0.1, and so counts as the ceiling.
# Neither objective is tuned: both use the paper's learning rate, on the same batches.
study:
  short_form_of: emo/claim
  seeds: [0, 1, 2]
  overrides:
    - data=wikitext
    - trainer.max_steps=${by_scale:4,100,'null'}
    - trainer.val_check_interval=${by_scale:2,100,'null'}
    - trainer.validate_first=${by_scale:false,false,true}
    - data.eval_limit=${by_scale:7,192,'null'}
    - method.generation.samplings=${by_scale:2,1,5}
    - method.oracle_model=${by_scale:tiny-random-llama,openai-community/gpt2,openai-community/gpt2-large}
  arms:
    emo: {}
    mle: {}
    mle_sharpened:
      starts_from: mle
      overrides: [stage=test]
      takes:
        method.match_entropy: {arm: emo, metric: val/entropy}
  statements:
    - {text: EMO's samples have a higher MAUVE than MLE's., metric: test/mauve, arm: emo, against: mle, above: 0, unit: seeds, ceiling: 0.93}
    - {text: EMO pays for this with a higher perplexity than MLE., metric: test/perplexity, arm: emo, against: mle, above: 0, unit: seeds}
    - {text: An oracle finds EMO's samples likelier than MLE's., ours: true, metric: test/oracle_perplexity, arm: emo, against: mle, below: 0, unit: seeds}
    - {text: EMO has a lower transport cost than MLE., ours: true, metric: test/transport_cost, arm: emo, against: mle, below: 0, unit: seeds}
    - {text: EMO's MAUVE is also higher than that of MLE sharpened to the same entropy., ours: true, metric: test/mauve, arm: emo, against: mle_sharpened, above: 0, unit: seeds, ceiling: 0.93}
    - {text: EMO's transport cost is also lower than that of the sharpened MLE., ours: true, metric: test/transport_cost, arm: emo, against: mle_sharpened, below: 0, unit: seeds}
    - {text: The oracle also prefers EMO's samples to those of the sharpened MLE., ours: true, metric: test/oracle_perplexity, arm: emo, against: mle_sharpened, below: 0, unit: seeds}
