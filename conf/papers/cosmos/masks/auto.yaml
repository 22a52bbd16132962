# @package method.masks
# SAM at the paper's scale, and otherwise regions of one colour.
name: ${by_scale:regions,regions,sam}
model: ${pick:${.name},{sam:${by_scale:tiny-random-sam,facebook/sam-vit-base,facebook/sam-vit-base}},null}  # SAM's Hub name or folder
points_per_side: 5  # SAM gets one point for each cell
filters:
  predicted_iou: ${by_scale:0.0,0.7,0.7}  # the least quality that SAM itself predicts for a mask
  stability: ${by_scale:0.0,0.8,0.8}  # the least IoU between a mask at a higher and a lower threshold
  box_overlap: 0.7  # of two masks whose boxes have a larger IoU, the better is kept
