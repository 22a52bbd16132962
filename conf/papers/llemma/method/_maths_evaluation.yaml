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
    large_networks: true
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
    max_tokens: ${by_scale:4,96,1024}  # the most that is written for a solution
    votes: ${by_scale:2,0,${pick:${data.style},{word:100},256}}  # samples to vote on, besides the greedy answer
    program_votes: ${by_scale:0,0,16}  # sampled programs to vote on, besides the greedy one
    temperature: 0.6  # of the samples that vote
    top_p: 0.95  # sample among the likeliest tokens that make up this probability
    limit: ${by_scale:4,16,null}  # of problems, as writing costs more than perplexity
    _roles_: {limit: [thinning]}
  programs:
    seconds: 5  # that one program may run
    memory_mb: 2000  # that one program may use
  proofs:
    proposer: model  # or fixed, which tries fixed_tactics in every state
    fixed_tactics: [omega, decide, simp_all]  # what proposer=fixed tries in every state
    candidates: ${by_scale:2,8,32}  # for each state
    max_tokens: ${by_scale:4,16,256}  # the most that is written for a tactic
    expansions: ${by_scale:2,3,100}  # for each theorem
    seconds: 600  # of search for one theorem
    lean:
      command: [lean]  # [lake,env,lean] in a project with Mathlib
      project_path: null  # the Lake project that Lean runs in
      header: null  # such as "import Mathlib open Nat Real Topology"; null suits plain Lean
      seconds: 120  # of one process
      memory_mb: 8000  # that Lean may use
      # A project's files choose the toolchain, and Lake runs them.
      _roles_: {command: [program], project_path: [program]}
  window: 30  # words of overlap that count as a hit, or whole
  generations_path: null  # a run's artifacts folder, to score again without the model
