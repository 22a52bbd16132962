defaults:
  - _text
  - _self_

name: pydoc
_target_: paperrun.data.text.pydoc.PydocData
about:
  summary: The reference manual that ships with Python. Needs no download.
  credit: Python Software Foundation, PSF licence.
