# @package _global_
# How a language model is reached. docs/backends.md explains each key.
method:
  dtype: null  # of a local model's weights: float32 (null), or bfloat16 or float16 in half the memory
  backend:
    chat: true  # a prompt is a user's message; false continues it as plain text
    cache: true  # keep replies, so that none is paid for twice; shared also takes other runs' replies from an endpoint
    sequences: ${by_scale:8,16,32}  # that a local model decodes at once
  endpoint:
    url: null  # an OpenAI-compatible server, such as http://localhost:8000/v1, in place of a local model
    key_variable: PAPERRUN_API_KEY  # the environment variable that holds its key
    concurrency: 8  # requests under way at once
    timeout_seconds: 120  # to wait for a reply
    attempts: 6  # at one request, before the run stops
    backoff_seconds: 1  # the first wait before another attempt
    max_prompt_characters: null  # the longest prompt that the server takes; null sets no limit
    reasoning_tokens: null  # that a reasoning model may spend before it answers; null is 16,384
    drop_fields: null  # of each request's body, as in [seed]
    rename_fields: null  # as in {max_tokens:max_output_tokens}
    add_fields: null  # as in {reasoning_effort:low}
    _roles_:
      url: [address]
      add_fields: [address]  # a proxy can take another server's address from the body
      key_variable: [placement, variable]
      concurrency: [placement]
      timeout_seconds: [placement]
      attempts: [placement]
      backoff_seconds: [placement]
