defaults:
  - _images
  - _self_

name: mnist
_target_: paperrun.data.images.sets.NamedImages
about:
  summary: 70,000 handwritten digits of 28 x 28 pixels.
  credit: LeCun, Cortes and Burges, from NIST's data. CC BY-SA 3.0, according to the Keras manual.
official_size: 70000  # images in the official release, which a local copy is measured against
source:
  folder: mnist
  parts:
    # A folder with the t10k pair alone will do. It is split at random, and results are marked as a local copy.
    train_images:
      url: https://ossci-datasets.s3.amazonaws.com/mnist/train-images-idx3-ubyte.gz
      mirrors: ["https://storage.googleapis.com/cvdf-datasets/mnist/train-images-idx3-ubyte.gz"]
      names: [train-images-idx3-ubyte, train-images.idx3-ubyte, t10k-images-idx3-ubyte, t10k-images.idx3-ubyte]
    train_labels:
      url: https://ossci-datasets.s3.amazonaws.com/mnist/train-labels-idx1-ubyte.gz
      mirrors: ["https://storage.googleapis.com/cvdf-datasets/mnist/train-labels-idx1-ubyte.gz"]
      names: [train-labels-idx1-ubyte, train-labels.idx1-ubyte, t10k-labels-idx1-ubyte, t10k-labels.idx1-ubyte]
    test_images:
      url: https://ossci-datasets.s3.amazonaws.com/mnist/t10k-images-idx3-ubyte.gz
      mirrors: ["https://storage.googleapis.com/cvdf-datasets/mnist/t10k-images-idx3-ubyte.gz"]
      names: [t10k-images-idx3-ubyte, t10k-images.idx3-ubyte]
    test_labels:
      url: https://ossci-datasets.s3.amazonaws.com/mnist/t10k-labels-idx1-ubyte.gz
      mirrors: ["https://storage.googleapis.com/cvdf-datasets/mnist/t10k-labels-idx1-ubyte.gz"]
      names: [t10k-labels-idx1-ubyte, t10k-labels.idx1-ubyte]
