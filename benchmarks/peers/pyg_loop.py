"""Trains a GCN in a plain PyTorch Geometric loop, and tests its best epoch: python pyg_loop.py FOLDER"""

import copy
import sys
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, global_mean_pool

WIDTH, LAYERS, CLASSES = 64, 4, 2
given = torch.load(Path(sys.argv[1]) / "given.pt")
train, val, test = (
    DataLoader([Data(**graph) for graph in given[split]], given["batch_size"], shuffle=split == "train")
    for split in ("train", "val", "test")
)


class Network(nn.Module):
    def __init__(self, features):
        super().__init__()
        self.encoder = nn.Linear(features, WIDTH, bias=False)
        self.convolutions = nn.ModuleList(GCNConv(WIDTH, WIDTH) for _ in range(LAYERS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, batch):
        x = self.encoder(batch.x)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            x = functional.normalize(norm(convolution(x, batch.edge_index)).relu())
        return self.head(global_mean_pool(x, batch.batch))


@torch.no_grad()
def loss_and_accuracy(loader):
    model.eval()
    logits, y = map(torch.cat, zip(*((model(batch), batch.y) for batch in loader), strict=True))
    return functional.cross_entropy(logits, y).item(), (logits.argmax(1) == y).float().mean().item()


torch.manual_seed(0)
model = Network(train.dataset[0].num_features)
optimizer = torch.optim.Adam(model.parameters(), given["lr"])
halving = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=20, min_lr=1e-5)
best = -1
for _ in range(given["epochs"]):
    model.train()
    for batch in train:
        optimizer.zero_grad()
        functional.cross_entropy(model(batch), batch.y).backward()
        optimizer.step()
    loss, accuracy = loss_and_accuracy(val)
    halving.step(loss)
    if accuracy > best:
        best, weights = accuracy, copy.deepcopy(model.state_dict())
model.load_state_dict(weights)
torch.save(weights, "model.pt")
Path("score.txt").write_text(str(loss_and_accuracy(test)[1]))
