# @package _global_
defaults:
  - /clue: auto
  - /backbone: auto
  - _segmenter
  - _self_

method:
  name: zip
  _target_: paperrun.methods.zip.module.Zip
  about:
    summary: Segments each object of the classes that you name, with no annotations and no training. See clue= and backbone=.
    published:
      ours:
        - The rule for absent classes, the prompt templates and the final score are our own.
        - The clue and the clusters' start are those of the authors' demo, which differs from the paper's text.
  clusters:
    count: 20  # of k-means over a picture's features
    iterations: 100  # of k-means, at most
    start: spaced  # evenly over the picture; or clue: half of the centres inside the clue, which is our own rule
  selection:
    fragments: true  # false takes the pieces of the clue itself as instances
    # Times the map's mean. The authors' 0.7 is for the ViT, and passes three quarters of a ResNet CLIP's map.
    clue_threshold: ${pick:${method.clue.name},{clip_resnet:1.6},0.7}
    min_share: 0.3  # of a fragment, that the clue must cover
    max_boundary_score: 3.0  # a fragment's box over its area; null switches the boundary test off
    min_area: 0.0046  # of the picture
    neighbours: 4  # 4 or 8: the cells that count as touching in a fragment
    max_overlap: 0.5  # of two boxes of one class
