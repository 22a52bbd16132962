"""Federated averaging of an MLP in Flower's simulation: python flower.py FOLDER"""

import sys
from pathlib import Path

import torch
from flwr.app import ArrayRecord, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import ServerApp
from flwr.serverapp.strategy import FedAvg
from flwr.simulation import run_simulation
from torch import nn

FILE = Path(sys.argv[1]) / "given.pt"
client, server = ClientApp(), ServerApp()


def network(x):
    return nn.Sequential(nn.Flatten(), nn.Linear(x[0].numel(), 64), nn.ReLU(), nn.Linear(64, 10))


@client.train()
def train(message, context):
    # Each worker would inherit the threads of the whole job.
    torch.set_num_threads(1)
    given = torch.load(FILE.with_name(f"client{context.node_config['partition-id']}.pt"))
    x, y = given["train"]
    model = network(x)
    model.load_state_dict(message.content["arrays"].to_torch_state_dict())
    optimizer = torch.optim.SGD(model.parameters(), **given["sgd"])
    for _ in range(given["epochs"]):
        for rows in torch.randperm(len(y)).split(given["batch_size"]):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
            optimizer.step()
    reply = {"arrays": ArrayRecord(model.state_dict()), "metrics": MetricRecord({"num-examples": len(y)})}
    return Message(RecordDict(reply), reply_to=message)


@server.main()
def main(grid, context):
    x, y = plan["test"]
    model = network(x)
    share = plan["at_once"] / plan["clients"]
    strategy = FedAvg(share, fraction_evaluate=0, min_train_nodes=plan["at_once"], min_available_nodes=plan["clients"])
    result = strategy.start(grid, ArrayRecord(model.state_dict()), plan["rounds"])
    model.load_state_dict(result.arrays.to_torch_state_dict())
    Path("score.txt").write_text(str((model(x).argmax(1) == y).float().mean().item()))


if __name__ == "__main__":
    plan = torch.load(FILE)
    # A client for each thread at a time.
    resources = {"init_args": {"num_cpus": torch.get_num_threads()}, "client_resources": {"num_cpus": 1, "num_gpus": 0}}
    run_simulation(server, client, plan["clients"], backend_config=resources)
