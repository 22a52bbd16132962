"""What is fitted to the kernels of one size, and how it classifies them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from paperrun.methods.dog_kernels.autoencoder import Autoencoders
from paperrun.methods.dog_kernels.directions import directions, nearest, shuffled, unit_range
from paperrun.methods.dog_kernels.templates import templates

CLUSTERS = 10
_MOST_FITTED = 100_000


class Clusters(nn.Module):
    """k-means on kernels scaled to [0, 1]: the paper's way for 3 x 3, and a control for the other sizes."""

    centres: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("centres", torch.zeros(CLUSTERS, size**2))

    def fit(self, kernels: Tensor, seed: int) -> None:
        from sklearn.cluster import KMeans

        rows = unit_range(kernels[:: -(-len(kernels) // _MOST_FITTED)]).numpy()
        self.centres = torch.from_numpy(
            KMeans(CLUSTERS, n_init=3, random_state=seed % 2**32).fit(rows).cluster_centers_
        )

    def prototypes(self) -> Tensor:
        return directions(self.centres.view(-1, self.size, self.size))

    def classify(self, kernels: Tensor) -> dict[str, Tensor]:
        """The nearest centre's number, and 1 - cosine to it, beside the controls' distances."""

        def assigned(candidates: Tensor) -> tuple[Tensor, Tensor]:
            numbers = torch.cdist(unit_range(candidates), self.centres).argmin(1)
            return 1 - (directions(candidates) * self.prototypes()[numbers]).sum(1), numbers

        distance, number = assigned(kernels)
        controls = {"shuffled": assigned(shuffled(kernels))[0], "noise": assigned(torch.randn_like(kernels))[0]}
        return {"clustered": distance, "number": number, "templates_alone": _to_templates(kernels)} | controls


class Curve(Clusters):
    """The autoencoder, and a second one that is trained on shuffled kernels, to show what any curve would cover."""

    def __init__(self, size: int, widths: Sequence[int], restarts: int, codes: int) -> None:
        super().__init__(size)
        self.real = Autoencoders(size, widths, restarts)
        self.control = Autoencoders(size, widths, restarts)
        self.codes = codes
        self._spectra: dict[str, Tensor] = {}

    def forward(self, kernels: Tensor) -> dict[str, Tensor]:
        return {"real": self.real(directions(kernels)), "control": self.control(directions(shuffled(kernels)))}

    @torch.no_grad()
    def _spectrum(self, name: str) -> Tensor:
        """Decoded once, after training."""
        if name not in self._spectra:
            self._spectra[name] = getattr(self, name).spectrum(self.codes)
        return self._spectra[name]

    def prototypes(self) -> Tensor:
        return self._spectrum("real")

    def classify(self, kernels: Tensor) -> dict[str, Tensor]:
        """d(x) = min over a grid of codes of 1 - cos(x, decoded), with that code's number; the encoder is not used.

        Each entry is (N,). Beside `clustered`, which is d, stand the distances of the controls.
        """
        vectors, mixed = directions(kernels), directions(shuffled(kernels))
        distance, number = nearest(vectors, self.prototypes())
        return {
            "clustered": distance,
            "number": number,
            "templates_alone": _to_templates(kernels),
            "kmeans": nearest(vectors, super().prototypes())[0],
            "shuffled": nearest(mixed, self.prototypes())[0],
            "shuffled_refitted": nearest(mixed, self._spectrum("control"))[0],
            "noise": nearest(directions(torch.randn_like(kernels)), self.prototypes())[0],
        }


def _to_templates(kernels: Tensor) -> Tensor:
    return nearest(directions(kernels), templates(kernels.shape[1])[0].to(kernels))[0]
