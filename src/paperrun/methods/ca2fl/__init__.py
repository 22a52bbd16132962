"""CA2FL: Tackling the Data Heterogeneity in Asynchronous Federated Learning with Cached Update Calibration
(Wang et al., 2024)."""

from paperrun.common.exports import imported_on_use
from paperrun.methods.ca2fl.baselines import FedAsyncServer, FedAvgServer, FedBuffServer
from paperrun.methods.ca2fl.schedule import Job, Schedule
from paperrun.methods.ca2fl.server import CalibratedServer, Server, Update
from paperrun.methods.ca2fl.simulation import Simulation, Trained

__getattr__ = imported_on_use(
    Digits="data.images.sets",
    FeatureTable="data.examples.table",
    FederatedLearning="methods.ca2fl.module",
    ImageFolder="data.images.sets",
)
__all__ = [
    "CalibratedServer",
    "Digits",
    "FeatureTable",
    "FedAsyncServer",
    "FedAvgServer",
    "FedBuffServer",
    "FederatedLearning",
    "ImageFolder",
    "Job",
    "Schedule",
    "Server",
    "Simulation",
    "Trained",
    "Update",
]
