# @package _global_
# Continual fine-tuning with LoRA, then few-shot TREC and SST-2 against MLE and the untuned model.
study:
  seeds: [0, 1, 2]
  overrides:
    - experiment=emo/lora
    - data=${by_scale:wikitext,wikitext,wikitext103}
    - trainer.validate_first=false
    - method.featurizer_model=null
    - method.generation.samplings=1
    - data.eval_limit=${by_scale:7,32,'null'}
  arms:
    emo:
      overrides: [method.weighting=emo_weighted, method.masked=true]
    mle:
      overrides: [method=mle]
    emo_trec: {starts_from: emo, overrides: [stage=test, data=trec]}
    mle_trec: {starts_from: mle, overrides: [stage=test, data=trec, method.compare_untuned=false]}
    emo_sst2: {starts_from: emo, overrides: [stage=test, data=sst2]}
    mle_sst2: {starts_from: mle, overrides: [stage=test, data=sst2, method.compare_untuned=false]}
  statements:
    - {text: "On TREC, EMO is more accurate than MLE.", metric: test/accuracy, arm: emo_trec, against: mle_trec, above: 0, unit: items}
    - {text: "On TREC, EMO is more accurate than the untuned model.", metric: test/accuracy, arm: emo_trec, against_metric: test/accuracy_untuned, above: 0, unit: items}
    - {text: "On SST-2, EMO is more accurate than MLE.", metric: test/accuracy, arm: emo_sst2, against: mle_sst2, above: 0, unit: items}
    - {text: "On SST-2, EMO is more accurate than the untuned model.", metric: test/accuracy, arm: emo_sst2, against_metric: test/accuracy_untuned, above: 0, unit: items}
