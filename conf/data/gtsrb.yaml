defaults:
  - _images
  - _self_

name: gtsrb
_target_: paperrun.data.images.sets.Gtsrb
about:
  summary: Photographs of German traffic signs in 43 classes, 26,640 to train on and 12,630 to test.
  credit: Stallkamp, Schlipsing, Salmen and Igel (2011).
size: 32
official_size: 39270  # images in the official release, which a local copy is measured against
source:
  folder: gtsrb
  parts:
    train:
      url: https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/GTSRB-Training_fixed.zip
      names: [GTSRB-Training_fixed.zip, GTSRB/Training]
    test:
      url: https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/GTSRB_Final_Test_Images.zip
      names: [GTSRB_Final_Test_Images.zip, GTSRB/Final_Test]
    test_labels:
      url: https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/GTSRB_Final_Test_GT.zip
      names: [GTSRB_Final_Test_GT.zip, GT-final_test.csv]
