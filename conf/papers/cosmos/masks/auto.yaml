# @package method.masks
# SAM at the paper's scale, and otherwise regions of one colour.
name: ${by_scale:regions,regions,sam}
model: ${pick:${.name},{sam:${by_scale:tiny-random-sam,facebook/sam-vit-base,facebook/sam-vit-base}},null}
points_per_side: 5  # SAM gets one point for each cell
filters:
  predicted_iou: ${by_scale:0.0,0.7,0.7}
  stability: ${by_scale:0.0,0.8,0.8}
  box_overlap: 0.7
