# @package _global_
# The oracle experiment: four objectives learn from a known model's samples, and it judges theirs.
study:
  seeds: [0, 1, 2]
  overrides:
    - data=oracle_samples
    - trainer.validate_first=false
  arms:
    emo: {}
    mle: {}
    mixce: {}
    tailr: {}
  statements:
    - {text: The oracle prefers EMO's samples to every baseline's., metric: test/oracle_perplexity, arm: emo, against: [mle, mixce, tailr], below: 0, unit: seeds}
    - {text: EMO's MAUVE is higher than every baseline's., metric: test/mauve, arm: emo, against: [mle, mixce, tailr], above: 0, unit: seeds}
    - {text: EMO's perplexity is within 10% of MLE's., metric: test/perplexity, arm: emo, against: mle, compare: ratio, below: 1.1, unit: seeds}
