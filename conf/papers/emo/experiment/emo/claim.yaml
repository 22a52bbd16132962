# @package _global_
# The paper's recipe and MAUVE on the first 9% of WikiText-2 (about 7 hours of one core with bfloat16).
# MLE sharpened to EMO's entropy is a control. Neither objective is tuned: both use the paper's learning rate, on the same batches.
# In a pilot with distilgpt2's features, MAUVE of this many texts varied by 0.014, so three seeds can show the paper's gain of 0.1.
study:
  seeds: 3
  overrides:
    - data=wikitext
    - data.max_sentences=${by_scale:'null',7876,'null'}
    - data.block_size=${by_scale:32,256,256}
    - data.batch_size=${by_scale:4,32,32}
    - data.eval_limit=${by_scale:7,'null','null'}
    - data.scored_blocks=${by_scale:5,64,'null'}
    - method.model=${by_scale:tiny-random-gpt2,openai-community/gpt2,openai-community/gpt2}
    - method.featurizer_model=${by_scale:tiny-random-gpt2,openai-community/gpt2-large,openai-community/gpt2-large}
    - method.generation.samplings=${by_scale:2,1,5}
    - method.generation.reference_length=words
    - trainer.max_steps=${by_scale:4,'null','null'}
    - trainer.val_check_interval=${by_scale:2,'null','null'}
    - trainer.accumulate_grad_batches=${by_scale:1,8,1}
    - trainer.validate_first=false
  arms:
    emo: {}
    mle: {}
    mle_sharpened:
      starts_from: mle
      overrides: [stage=test]
      takes:
        method.match_entropy: {arm: emo, metric: val/entropy}
  statements:
    - {text: EMO's samples have a higher MAUVE than MLE's., metric: test/mauve, arm: emo, against: mle, above: 0, unit: seeds, ceiling: 0.95}
    - {text: EMO pays for this with a higher perplexity than MLE., metric: test/perplexity, arm: emo, against: mle, above: 0, unit: seeds}
    - {text: EMO's MAUVE is higher when the human texts are cut to the samples' length., ours: true,
       metric: test/mauve_equal_length, arm: emo, against: mle, above: 0, unit: seeds, ceiling: 0.95}
    - {text: EMO's MAUVE is also higher than that of MLE sharpened to the same entropy., ours: true,
       metric: test/mauve, arm: emo, against: mle_sharpened, above: 0, unit: seeds, ceiling: 0.95}
    - {text: "It is higher than the sharpened MLE's at equal lengths, too.", ours: true,
       metric: test/mauve_equal_length, arm: emo, against: mle_sharpened, above: 0, unit: seeds, ceiling: 0.95}
    - {text: EMO has a lower transport cost than MLE and the sharpened MLE., ours: true,
       metric: test/transport_cost, arm: emo, against: [mle, mle_sharpened], below: 0, unit: seeds}
