defaults:
  - _sounds
  - _self_

name: sound_folder
about:
  summary: Your own audio, in a folder for each class.
layout: class_folders  # which reader takes the files
path: ???
