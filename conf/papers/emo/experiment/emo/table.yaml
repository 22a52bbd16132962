# @package _global_
# The paper's MAUVE scores, its oracle experiment, and LLaMA-7B's few-shot accuracies on four tasks.
# All need a GPU, but for those on PTB, where a run takes some 9 hours of one core.
# TaiLr is the loss in the authors' repository. Its weight and MixCE's are chosen from the paper's three by validation perplexity.
study:
  seeds: 3
  overrides: [scale=paper]
  arms:
    llama_mle: {overrides: [method=mle, experiment=emo/lora, data=wikitext103]}
    llama_emo:
      overrides: [method=emo, experiment=emo/lora, data=wikitext103, method.weighting=emo_weighted, method.masked=true]
  tables:
    - source: Ren et al. (2024), Table 1
      metric: test/mauve
      times: 100
      runs: 3
      cells:
        gpt2_wikitext_mle: {overrides: [method=mle, data=wikitext], published: 77.5}
        gpt2_wikitext_tailr: {overrides: [method=tailr_emo_repo, data=wikitext], published: 79.6, grid: &tailr
          [{method.mle_share: [0.9], method.gamma: [0.1]}, {method.mle_share: [0.8], method.gamma: [0.2]}, {method.mle_share: [0.7], method.gamma: [0.3]}]}
        gpt2_wikitext_mixce: {overrides: [method=mixce, data=wikitext], published: 78.3, grid: &mixce {method.eta: [0.9, 0.8, 0.7]}}
        gpt2_wikitext_emo: {overrides: [method=emo, data=wikitext], published: 87.5}
        gpt2_wikitext103_mle: {overrides: [method=mle, data=wikitext103], published: 77.1}
        gpt2_wikitext103_tailr: {overrides: [method=tailr_emo_repo, data=wikitext103], published: 78.0, grid: *tailr}
        gpt2_wikitext103_mixce: {overrides: [method=mixce, data=wikitext103], published: 77.6, grid: *mixce}
        gpt2_wikitext103_emo: {overrides: [method=emo, data=wikitext103], published: 82.1}
        gpt2_webtext_mle: {overrides: [method=mle, data=webtext], published: 75.5}
        gpt2_webtext_tailr: {overrides: [method=tailr_emo_repo, data=webtext], published: 76.5, grid: *tailr}
        gpt2_webtext_mixce: {overrides: [method=mixce, data=webtext], published: 76.3, grid: *mixce}
        gpt2_webtext_emo: {overrides: [method=emo, data=webtext], published: 80.5}
        gpt2_ptb_mle: {overrides: [method=mle, data=ptb], published: 76.1}
        gpt2_ptb_tailr: {overrides: [method=tailr_emo_repo, data=ptb], published: 73.8, grid: *tailr}
        gpt2_ptb_mixce: {overrides: [method=mixce, data=ptb], published: 76.9, grid: *mixce}
        gpt2_ptb_emo: {overrides: [method=emo, data=ptb], published: 79.6}
        gpt2_writing_prompts_mle: {overrides: [method=mle, data=writing_prompts], published: 83.6}
        gpt2_writing_prompts_tailr: {overrides: [method=tailr_emo_repo, data=writing_prompts], published: 84.1, grid: *tailr}
        gpt2_writing_prompts_mixce: {overrides: [method=mixce, data=writing_prompts], published: 82.7, grid: *mixce}
        gpt2_writing_prompts_emo: {overrides: [method=emo, data=writing_prompts], published: 87.4}
        gpt2_ag_news_mle: {overrides: [method=mle, data=ag_news], published: 75.0}
        gpt2_ag_news_tailr: {overrides: [method=tailr_emo_repo, data=ag_news], published: 75.8, grid: *tailr}
        gpt2_ag_news_mixce: {overrides: [method=mixce, data=ag_news], published: 76.6, grid: *mixce}
        gpt2_ag_news_emo: {overrides: [method=emo, data=ag_news], published: 84.9}
    - source: Ren et al. (2024), Table 1
      metric: test/mauve
      times: 100
      runs: 3
      overrides: [method.model=facebook/opt-125m]
      cells:
        opt_wikitext_mle: {overrides: [method=mle, data=wikitext], published: 77.2}
        opt_wikitext_emo: {overrides: [method=emo, data=wikitext], published: 82.9}
        opt_wikitext103_mle: {overrides: [method=mle, data=wikitext103], published: 75.8}
        opt_wikitext103_emo: {overrides: [method=emo, data=wikitext103], published: 81.0}
        opt_webtext_mle: {overrides: [method=mle, data=webtext], published: 74.7}
        opt_webtext_emo: {overrides: [method=emo, data=webtext], published: 80.7}
        opt_ptb_mle: {overrides: [method=mle, data=ptb], published: 83.6}
        opt_ptb_emo: {overrides: [method=emo, data=ptb], published: 86.1}
        opt_writing_prompts_mle: {overrides: [method=mle, data=writing_prompts], published: 84.1}
        opt_writing_prompts_emo: {overrides: [method=emo, data=writing_prompts], published: 87.9}
        opt_ag_news_mle: {overrides: [method=mle, data=ag_news], published: 82.1}
        opt_ag_news_emo: {overrides: [method=emo, data=ag_news], published: 84.8}
    - source: Ren et al. (2024), Table 2
      metric: test/mauve
      times: 100
      caveat: The number of published runs is unconfirmed, and counted as one. Our oracle scores the generated tokens alone.
      overrides: [data=gpt2_output, method.oracle_model=openai-community/gpt2-large]
      cells:
        oracle_mle: {overrides: [method=mle], published: 77.5}
        oracle_mle_perplexity: {arm: oracle_mle, metric: test/perplexity, times: 1, published: 70.1}
        oracle_mle_oracle_perplexity: {arm: oracle_mle, metric: test/oracle_perplexity, times: 1, published: 114.46}
        oracle_mle_rouge1: {arm: oracle_mle, metric: test/rouge1, published: 34.59}
        oracle_mle_rouge_l: {arm: oracle_mle, metric: test/rouge_l, published: 29.85}
        oracle_tailr: {overrides: [method=tailr_emo_repo], published: 77.4, grid: *tailr}
        oracle_tailr_perplexity: {arm: oracle_tailr, metric: test/perplexity, times: 1, published: 73.5}
        oracle_tailr_oracle_perplexity: {arm: oracle_tailr, metric: test/oracle_perplexity, times: 1, published: 95.22}
        oracle_tailr_rouge1: {arm: oracle_tailr, metric: test/rouge1, published: 34.95}
        oracle_tailr_rouge_l: {arm: oracle_tailr, metric: test/rouge_l, published: 30.09}
        oracle_mixce: {overrides: [method=mixce], published: 78.4, grid: *mixce}
        oracle_mixce_perplexity: {arm: oracle_mixce, metric: test/perplexity, times: 1, published: 74.4}
        oracle_mixce_oracle_perplexity: {arm: oracle_mixce, metric: test/oracle_perplexity, times: 1, published: 79.46}
        oracle_mixce_rouge1: {arm: oracle_mixce, metric: test/rouge1, published: 35.31}
        oracle_mixce_rouge_l: {arm: oracle_mixce, metric: test/rouge_l, published: 30.26}
        oracle_emo: {overrides: [method=emo], published: 83.4}
        oracle_emo_perplexity: {arm: oracle_emo, metric: test/perplexity, times: 1, published: 74.9}
        oracle_emo_oracle_perplexity: {arm: oracle_emo, metric: test/oracle_perplexity, times: 1, published: 55.85}
        oracle_emo_rouge1: {arm: oracle_emo, metric: test/rouge1, published: 37.37}
        oracle_emo_rouge_l: {arm: oracle_emo, metric: test/rouge_l, published: 31.17}
    - source: Ren et al. (2024), few-shot accuracy after continual fine-tuning
      metric: test/accuracy
      times: 100
      caveat: The recipe is that of the authors' script. The number of published runs is unconfirmed, and counted as one.
      overrides: [stage=test]
      cells:
        llama_tweet_emotion_untuned: {arm: llama_tweet_emotion_emo, metric: test/accuracy_untuned, published: 54.1}
        llama_tweet_emotion_mle: {starts_from: llama_mle, overrides: [data=tweet_emotion, method.compare_untuned=false], published: 53.5}
        llama_tweet_emotion_emo: {starts_from: llama_emo, overrides: [data=tweet_emotion], published: 65.6}
        llama_trec_untuned: {arm: llama_trec_emo, metric: test/accuracy_untuned, published: 77.8}
        llama_trec_mle: {starts_from: llama_mle, overrides: [data=trec, method.compare_untuned=false], published: 79.0}
        llama_trec_emo: {starts_from: llama_emo, overrides: [data=trec], published: 83.4}
        llama_ag_news_topics_untuned: {arm: llama_ag_news_topics_emo, metric: test/accuracy_untuned, published: 85.6}
        llama_ag_news_topics_mle: {starts_from: llama_mle, overrides: [data=ag_news_topics, method.compare_untuned=false], published: 85.5}
        llama_ag_news_topics_emo: {starts_from: llama_emo, overrides: [data=ag_news_topics], published: 89.4}
        llama_mmlu_untuned: {arm: llama_mmlu_emo, metric: test/accuracy_untuned, published: 31.4}
        llama_mmlu_mle: {starts_from: llama_mle, overrides: [data=mmlu, method.compare_untuned=false], published: 31.9}
        llama_mmlu_emo: {starts_from: llama_emo, overrides: [data=mmlu], published: 34.8}
