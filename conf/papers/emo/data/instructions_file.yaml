defaults:
  - _tokens
  - _self_

name: instructions_file
_target_: paperrun.data.text.instructions.InstructionData
kind: instructions
about:
  summary: Your own prompt/response pairs or chats.
path: ???
val_path: null
test_path: null
prompt_column: prompt
response_column: response
messages_column: messages
block_size: ${by_scale:256,null,1024}  # longer examples are cut; null keeps them whole
answer_tokens: ${by_scale:8,64,256}  # the most that is generated
