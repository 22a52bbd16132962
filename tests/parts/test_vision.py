import torch
from PIL import Image
from transformers import SamImageProcessorPil, SamProcessor

from paperrun.parts.vision.masks import box_overlaps, boxes_of, suppress
from paperrun.parts.vision.models import with_short_side
from paperrun.parts.vision.sam import Sam


def test_boxes_and_suppression():
    masks = torch.zeros(2, 5, 8, dtype=torch.bool)
    masks[0, 1:3, 4:8] = True
    assert boxes_of(masks).tolist() == [[4, 1, 8, 3], [0, 0, 0, 0]]
    boxes, scores = torch.tensor([[0.0, 0, 4, 1], [1, 0, 5, 1], [2, 0, 6, 1]]), torch.tensor([0.7, 0.8, 0.9])
    torch.testing.assert_close(box_overlaps(boxes, boxes)[0], torch.tensor([1, 3 / 5, 1 / 3]))
    # The middle one is gone before it can remove the first.
    assert suppress(boxes, scores, 0.5) == [2, 0]
    assert suppress(boxes, scores, 0.5, torch.tensor([0, 1, 2])) == [2, 1, 0]
    assert suppress(boxes[:0], scores[:0], 0.5) == []


def test_a_panorama_does_not_grow_without_bound():
    assert with_short_side(torch.empty(3, 480, 640), 768, 16) == (768, 1024)
    assert with_short_side(torch.empty(3, 10, 1000), 800, 16) == (160, 16000)


def test_sam_gives_what_its_processor_gives_on_a_picture_that_is_not_square():
    sam, small = Sam("tiny-random-sam"), torch.rand(1, 3, 4, 6, generator=torch.Generator().manual_seed(0))
    pixels = (255 * torch.nn.functional.interpolate(small, (50, 90), mode="bilinear")[0]).byte()
    processor = SamProcessor(SamImageProcessorPil(size={"longest_edge": 64}, pad_size={"height": 64, "width": 64}))
    box, point = [10.0, 5, 70, 40], [30.0, 20]
    picture = Image.fromarray(pixels.permute(1, 2, 0).numpy())
    inputs = processor(picture, input_boxes=[[box]], input_points=[[point]], return_tensors="pt").to(torch.float32)
    found = sam.model(**inputs, multimask_output=False)
    (expected,) = processor.post_process_masks(
        found.pred_masks, inputs["original_sizes"], inputs["reshaped_input_sizes"], binarize=False
    )
    ((logits, quality),) = sam.answers(pixels, sam.encoding(pixels), torch.tensor([box]), torch.tensor([point]))
    assert (logits - expected[0]).norm() < 0.02 * expected.norm()
    torch.testing.assert_close(quality, found.iou_scores[0, 0], atol=0, rtol=0.02)
