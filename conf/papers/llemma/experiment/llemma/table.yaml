# @package _global_
# The published scores of the released Llemma and Code Llama weights, without Minerva, ReProver and COPRA. They need a GPU.
# Nothing is trained, so these test the evaluation. For miniF2F, give a project with Mathlib as method.proofs.lean.project_path.
study:
  seeds: 2
  overrides: [scale=paper, method=llemma_base]
  tables:
    - source: Azerbayev et al. (2024), model card and release post
      metric: test/accuracy
      times: 100
      caveat: The weights are the authors'. Answers are compared by math-verify, and not by their grader.
      overrides: ["method.tasks=[answers]"]
      cells:
        code_llama_7b_gsm8k: {overrides: [method.model=codellama/CodeLlama-7b-hf, data=gsm8k, method.answers.votes=0], published: 10.5}
        code_llama_7b_math: {overrides: [method.model=codellama/CodeLlama-7b-hf, data=math, method.answers.votes=0], published: 4.5}
        llemma_7b_gsm8k: {overrides: [method.model=EleutherAI/llemma_7b, data=gsm8k], published: 36.4}
        llemma_7b_gsm8k_majority: {arm: llemma_7b_gsm8k, metric: test/majority_accuracy, published: 54.0}
        llemma_7b_math: {overrides: [method.model=EleutherAI/llemma_7b, data=math], published: 18.0}
        llemma_7b_math_majority: {arm: llemma_7b_math, metric: test/majority_accuracy, published: 33.5}
        code_llama_34b_gsm8k: {overrides: [method.model=codellama/CodeLlama-34b-hf, data=gsm8k, method.answers.votes=0], published: 29.6}
        code_llama_34b_math: {overrides: [method.model=codellama/CodeLlama-34b-hf, data=math, method.answers.votes=0], published: 12.2}
        llemma_34b_gsm8k: {overrides: [method.model=EleutherAI/llemma_34b, data=gsm8k], published: 51.5}
        llemma_34b_gsm8k_majority: {arm: llemma_34b_gsm8k, metric: test/majority_accuracy, published: 69.3}
        llemma_34b_math: {overrides: [method.model=EleutherAI/llemma_34b, data=math], published: 25.0}
        llemma_34b_math_majority: {arm: llemma_34b_math, metric: test/majority_accuracy, published: 43.1}
    - source: Azerbayev et al. (2024), released results on miniF2F-test
      metric: test/proved
      times: 100
      caveat: The weights are the authors'. The prompt's examples are our own, and Lean and Mathlib are your versions.
      overrides: [data=minif2f, "method.tasks=[proofs]", "method.proofs.lean.command=[lake,env,lean]", "method.proofs.lean.header='import Mathlib open Nat Real Topology'"]
      cells:
        code_llama_7b_minif2f: {overrides: [method.model=codellama/CodeLlama-7b-hf], published: 20.49}
        llemma_7b_minif2f: {overrides: [method.model=EleutherAI/llemma_7b], published: 26.23}
        code_llama_34b_minif2f: {overrides: [method.model=codellama/CodeLlama-34b-hf], published: 22.13}
        llemma_34b_minif2f: {overrides: [method.model=EleutherAI/llemma_34b], published: 25.82}
