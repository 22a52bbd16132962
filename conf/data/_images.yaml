defaults:
  - _examples
  - _self_

kind: images
size: null  # such as 14 or [24,32]: average pooling where it divides, else bilinear; null keeps the images' own
channels: null  # 1 or 3; null takes 1 if every image is grey
bits: null  # how many of a 16-bit picture's are in use, such as 12; null goes by the brightest pixel of the set
_roles_: {bits: [description]}  # as for data.read, the fingerprint tells whether it made a difference
