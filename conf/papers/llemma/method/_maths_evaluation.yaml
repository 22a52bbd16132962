# @package _global_
# How a model is tested on mathematics, whether or not it is trained first.
defaults:
  - _backend
  - _self_
  - override /data: generated_maths

method:
  about:
    paper: >-
      Llemma: An Open Language Model for Mathematics. Azerbayev, Schoelkopf, Paster, Dos Santos, McAleer, Jiang, Deng,
      Biderman and Welleck, ICLR 2024, arXiv:2310.10631.
    kinds: [mathematics]
    extras: {maths: math_verify}
    better:
      solution_perplexity: min
      accuracy: max
      majority_accuracy: max
      pass_rate: max
      program_accuracy: max
      program_majority_accuracy: max
      proved: max
    published:
      data: [math, gsm8k, minif2f]
      ours:
        - The settings are from the authors' code and model card, and answers are compared by math-verify, not by their grader.
  model: >-  # a Hub name, a folder, or the endpoint's name for it
    ${by_scale:tiny-random-llama, distilbert/distilgpt2, codellama/CodeLlama-7b-hf}
  backend:
    chat: false
  tasks: [perplexity, answers, proofs]  # those that the data allows; also overlap, and programs, which runs the model's Python, confined
  answers:
    shots: null  # null is the paper's number; fewer are used where the context is short
    max_tokens: ${by_scale:4,96,1024}
    votes: ${by_scale:2,0,${pick:${data.style},{word:100},256}}  # samples to vote on, besides the greedy answer
    program_votes: ${by_scale:0,0,16}
    temperature: 0.6
    top_p: 0.95
    limit: ${by_scale:4,16,null}  # of problems, as writing costs more than perplexity
    _roles_: {limit: [thinning]}
  programs:
    seconds: 5
    memory_mb: 2000
  proofs:
    proposer: model  # or fixed, which tries fixed_tactics in every state
    fixed_tactics: [omega, decide, simp_all]
    candidates: ${by_scale:2,8,32}  # for each state
    max_tokens: ${by_scale:4,16,256}
    expansions: ${by_scale:2,3,100}  # for each theorem
    seconds: 600
    lean:
      command: [lean]  # [lake,env,lean] in a project with Mathlib
      project_path: null
      header: null  # such as "import Mathlib open Nat Real Topology"; null suits plain Lean
      seconds: 120  # of one process
      memory_mb: 8000
      # A project's files choose the toolchain, and Lake runs them.
      _roles_: {command: [program], project_path: [program]}
  window: 30  # words of overlap that count as a hit, or whole
  generations_path: null  # a run's artifacts folder, to score again without the model
