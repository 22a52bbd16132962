"""Trains and tests a forecaster with neuralforecast: python nixtla.py FOLDER dlinear|patchtst"""

import sys
from pathlib import Path

import pandas as pd
import torch
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MSE
from neuralforecast.models import DLinear, PatchTST
from torch.optim.lr_scheduler import LambdaLR

folder, name = Path(sys.argv[1]), sys.argv[2]
given = torch.load(folder / "given.pt")
table = pd.concat(
    pd.DataFrame({"unique_id": number, "ds": range(len(values)), "y": values.numpy()})
    for number, values in enumerate(given["series"])
)
shared = {
    "h": given["horizon"],
    "input_size": given["lookback"],
    "loss": MSE(),
    "max_steps": given["steps"],
    "val_check_steps": given["steps"],
    "learning_rate": given["lr"],
    "lr_scheduler": LambdaLR,
    "lr_scheduler_kwargs": {"lr_lambda": given["rate_factors"].__getitem__},
    "windows_batch_size": given["batch_size"],
    "accelerator": "cpu",
    "enable_progress_bar": False,
    "logger": False,
}
if name == "dlinear":
    model = DLinear(**shared)
else:
    sizes = {"encoder_layers": 3, "n_heads": 4, "hidden_size": 16, "linear_hidden_size": 128, "dropout": 0.3}
    model = PatchTST(**shared, **sizes, revin_subtract_last=False, res_attention=False, batch_normalization=True)
forecasts = NeuralForecast([model], freq=1).cross_validation(
    table, val_size=given["val_size"], test_size=given["test_size"], n_windows=None
)
Path("score.txt").write_text(str(((forecasts[repr(model)] - forecasts["y"]) ** 2).mean()))
