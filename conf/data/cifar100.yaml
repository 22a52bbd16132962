defaults:
  - _images
  - _self_

name: cifar100
_target_: paperrun.data.images.sets.NamedImages
about:
  summary: 60,000 photographs of 32 x 32 pixels in 100 classes.
  credit: Collected and labelled by Krizhevsky, Nair and Hinton (2009).
official_size: 60000  # images in the official release, which a local copy is measured against
source:
  folder: cifar100
  parts:
    images:
      url: https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz
      # The last two are archives of class folders. Results on a sample are marked as a local copy.
      names: [cifar-100-binary.tar.gz, cifar-100-binary, "cifar100-*.tar", "cifar100-*.zip"]
