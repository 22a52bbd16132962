"""The parts of a world model, put together: masks, autoencoder, labeller and transition."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from paperrun.methods.cosmos.autoencoder import AutoencoderOptions, BroadcastDecoder, Decoded, Encoder
from paperrun.methods.cosmos.labellers import Labeller
from paperrun.methods.cosmos.masks import MaskSource
from paperrun.methods.cosmos.transitions import MessagePassing, Predicted, Rules


class WorldModel(nn.Module):
    """Without a transition, it predicts that nothing moves."""

    def __init__(self, options: AutoencoderOptions, size: int, masks: MaskSource, labeller: Labeller | None) -> None:
        super().__init__()
        self.encoder = Encoder(options)
        self.decoder = BroadcastDecoder(options, size)
        self.masks = masks
        self.labeller = labeller
        self.transition: Rules | MessagePassing | None = None

    def encode(self, frames: Tensor, given_masks: Tensor | None) -> Tensor:
        dtype = self.decoder.background.dtype
        return self.encoder(frames.to(dtype), self.masks(frames, given_masks)).to(dtype)

    @torch.no_grad()
    def _labels(self, slots: Tensor, numbers: Tensor | None = None) -> Tensor:
        assert self.labeller is not None
        layers = self.decoder(slots).layers
        return self.labeller(
            layers if numbers is None else layers[torch.arange(len(slots), device=slots.device), numbers]
        )

    def predict(self, slots: Tensor, actions: Tensor, decoded: Decoded | None = None) -> Predicted:
        """`decoded` saves decoding the slots again for their labels."""
        if self.transition is None:
            return Predicted(slots, slots[..., :0], torch.zeros_like(slots[..., 0]))
        labels = None
        if self.labeller is not None:
            labels = self.labeller(decoded.layers) if decoded else self._labels(slots)
        return self.transition(slots, actions, labels, self._labels)

    def rollout(self, slots: Tensor, actions: Tensor) -> Iterator[Tensor]:
        """The frames (B, 3, H, H) after each of the actions (B, T), each predicted from the last prediction."""
        decoded = None
        for action in actions.T:
            slots = self.predict(slots, action, decoded).slots
            decoded = self.decoder(slots)
            yield decoded.frames.clamp(0, 1)
