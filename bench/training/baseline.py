"""Trains the benchmark's network in PyTorch. Reads a job as JSON and prints the result as JSON."""

import itertools
import json
import sys
import time

import torch

job = json.load(sys.stdin)
torch.set_num_threads(1)
torch.set_flush_denormal(True)
steps, features, units, batch = (job[key] for key in ("Steps", "Features", "Units", "Batch"))
inputs = torch.tensor(job["Data"]["Inputs"]).view(-1, steps, features)
targets = torch.tensor(job["Data"]["Targets"])
# Batches are cut and laid out ahead of the clock.
batches = [(x.transpose(0, 1).contiguous(), y) for x, y in zip(inputs.split(batch), targets.split(batch))]


def affine(layer):
    return torch.tensor(layer["Weights"]).view(layer["In"], layer["Out"]).T, torch.tensor(layer["Bias"])


def trainer(foreach):
    """Yields the loss of each step, starting from the job's weights."""
    lstm = torch.nn.LSTM(features, units, len(job["Layers"]["Recurrent"]))
    head = torch.nn.Linear(units, targets.shape[1])
    state = {}
    for i, (inp, out, forget, candidate) in enumerate(job["Layers"]["Recurrent"]):
        weight, bias = (torch.cat(parts) for parts in zip(*map(affine, (inp, forget, candidate, out))))
        state[f"weight_ih_l{i}"], state[f"weight_hh_l{i}"] = weight[:, :-units], weight[:, -units:]
        state[f"bias_ih_l{i}"], state[f"bias_hh_l{i}"] = bias, torch.zeros_like(bias)
        getattr(lstm, f"bias_hh_l{i}").requires_grad = False  # Tiercast has one bias for each gate
    lstm.load_state_dict(state)
    head.load_state_dict(dict(zip(("weight", "bias"), affine(job["Layers"]["Output"]))))
    learning = [p for p in (*lstm.parameters(), *head.parameters()) if p.requires_grad]
    optimiser = torch.optim.NAdam(learning, lr=job["LearningRate"], foreach=foreach)
    for x, y in itertools.cycle(batches):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(head(lstm(x)[0][-1]), y)
        loss.backward()
        optimiser.step()
        yield loss.item()


def speed(onednn, foreach):
    """Returns examples per CPU second, as the best of the job's rounds."""
    torch.backends.mkldnn.enabled = onednn
    training, best = trainer(foreach), 0
    for _ in range(job["Rounds"]):
        start, count = time.process_time(), 0
        while (spent := time.process_time() - start) < job["RoundSeconds"]:
            next(training)
            count += batch
        best = max(best, count / spent)
    return best


losses = list(itertools.islice(trainer(True), job["LossSteps"]))
fastest, onednn, foreach = max((speed(*setting), *setting) for setting in itertools.product((True, False), repeat=2))
json.dump({"Version": torch.__version__, "Losses": losses, "Speed": fastest, "Setting": f"oneDNN={onednn} foreach={foreach}"}, sys.stdout)
