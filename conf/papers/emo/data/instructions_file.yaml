defaults:
  - _tokens
  - _self_

name: instructions_file
_target_: paperrun.data.text.instructions.InstructionData
kind: instructions
about:
  summary: Your own prompt/response pairs or chats.
path: ???
val_path: null  # a file of validation items, in place of a share of data.path
test_path: null  # a file of test items, in place of a share of data.path
prompt_column: prompt  # has the instruction
response_column: response  # has the answer to learn
messages_column: messages  # has a whole chat, in place of those two
block_size: ${by_scale:256,null,1024}  # longer examples are cut; null keeps them whole
answer_tokens: ${by_scale:8,64,256}  # the most that is generated
prompt: null  # a question for stage=predict to answer, in place of a file
system_prompt: null  # in stage=predict, opens every chat that has no system turn
