"""The training loop of all networks."""

import logging
import math
import os
from abc import abstractmethod

import numpy as np
import torch
from torch import nn
from torch.optim.adam import adam

from snpbench.encoders.matrix import Matrix
from snpbench.errors import Unscorable, UserError
from snpbench.models.base import Fit, Inputs, Model, Training
from snpbench.models.batches import Standardiser

log = logging.getLogger(__name__)


def choose_device(wanted: str) -> torch.device:
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise UserError(
            "device is cuda, but torch sees no GPU. Install a CUDA build of torch and run on a "
            "GPU node, or set device: auto."
        )
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # needed for repeatable sums
    torch.use_deterministic_algorithms(True)
    torch.backends.cudnn.allow_tf32 = False  # or a row's prediction would depend on its batch
    return torch.device("cuda")


class Adam:
    """torch's fused Adam. Its optimiser class would spend seconds importing the compiler."""

    def __init__(self, network: nn.Module, rate: float) -> None:
        self.weights: list[torch.Tensor] = list(network.parameters())
        self.rate = rate
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [weight.new_zeros(()) for weight in self.weights]

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        adam(
            *(self.weights, gradients, self.means, self.squares, [], self.steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )
        for weight in self.weights:
            weight.grad = None


class Network(Model):
    """A body and a linear head, trained with Adam and stopped early on the validation rows."""

    libraries = ("torch",)

    @abstractmethod
    def body(self, features: Matrix) -> tuple[nn.Module, int]:
        """A module from (rows, width) to (rows, units), and those units."""

    def rows_a_pass(self, width: int) -> int:
        """A larger batch is split, and its gradients are added up."""
        return self.options["batch_size"]

    def fit(self, training: Training) -> Fit:
        fitted, validation = (
            np.flatnonzero(m) for m in (~training.validation, training.validation)
        )
        if len(fitted) < 2 or len(validation) == 0:
            raise Unscorable(
                f"too few rows to stop early: {len(fitted)} training and {len(validation)} "
                "validation rows."
            )
        if self.classifies and np.ptp(training.targets[fitted]) == 0:
            raise Unscorable("one class: all training rows have the same sign.")
        torch.set_num_threads(self.threads)
        self.device = choose_device(self.options["device"])
        try:
            fit = self._stop_early(training, fitted, validation)
            if training.use_every_row:
                everything = np.arange(len(training.targets))
                optimiser = self._start(training, everything)
                for _ in range(fit.parameters["epochs"]):
                    self._epoch(training.inputs.features, everything, optimiser)
                fit.n_train = len(everything)
        except torch.OutOfMemoryError as error:
            raise UserError(
                f"the GPU has too little memory for {self.options['kind']} on "
                f"{training.inputs.features.shape[1]:,} columns. Use a larger GPU, a smaller "
                "network, or device: cpu."
            ) from error
        return fit

    def _start(self, training: Training, fitted: np.ndarray) -> Adam:
        """Fresh seeded weights, and statistics of the rows that will be fitted."""
        features, targets = training.inputs.features, training.targets
        self.standardise = Standardiser(features.take(fitted), self.device)
        self.centre, self.scale = 0.0, 1.0
        if not self.classifies:
            self.centre = targets[fitted].mean()
            self.scale = targets[fitted].std() if np.ptp(targets[fitted]) > 0 else 1.0
        standard = (targets - self.centre) / self.scale
        self.targets = torch.tensor(standard, dtype=torch.float32, device=self.device)
        self.shuffler = np.random.default_rng(self.seed)
        torch.manual_seed(self.seed)
        self.network = nn.Sequential()  # lets go of an earlier one first
        body, units = self.body(features)
        self.network = nn.Sequential(body, nn.Linear(units, 1), nn.Flatten(0)).to(self.device)
        return Adam(self.network, self.options["learning_rate"])

    def _stop_early(self, training: Training, fitted: np.ndarray, validation: np.ndarray) -> Fit:
        features = training.inputs.features
        optimiser = self._start(training, fitted)
        # Kept off the GPU, where memory is scarcer.
        best = [torch.empty_like(weight, device="cpu") for weight in optimiser.weights]
        fit, best_loss, best_epoch = Fit(len(fitted)), math.inf, 0
        for epoch in range(1, self.options["max_epochs"] + 1):
            train_loss = self._epoch(features, fitted, optimiser)
            outputs = self._apply(self.network, features, validation)
            loss = self._loss(outputs.to(self.device), validation).item() / len(validation)
            if not math.isfinite(train_loss + loss):
                log.warning("The loss is not finite in epoch %d; stopping.", epoch)
                break
            fit.learning_curve.append(
                {"epoch": epoch, "train_loss": train_loss, "validation_loss": loss}
            )
            if loss < best_loss:
                best_loss, best_epoch = loss, epoch
                _copy(optimiser.weights, best)
            elif epoch - best_epoch >= self.options["patience"]:
                break
        if not best_epoch:
            raise Unscorable("training diverged in its first epoch. Lower learning_rate.")
        _copy(best, optimiser.weights)
        weights = sum(weight.numel() for weight in best)
        fit.parameters = {"epochs": best_epoch, "weights": weights, "device": self.device.type}
        if best_epoch == self.options["max_epochs"]:
            fit.at_grid_edge.append("max_epochs")
        return fit

    def _epoch(self, features: Matrix, fitted: np.ndarray, optimiser: Adam) -> float:
        self.network.train()
        total = torch.zeros((), device=self.device)
        for batch in _chunks(self.shuffler.permutation(fitted), self.options["batch_size"]):
            for rows in _chunks(batch, self.rows_a_pass(features.shape[1])):
                loss = self._loss(self.network(self.standardise(features, rows)), rows)
                (loss / len(batch)).backward()
                total += loss.detach()
            optimiser.step()
        return total.item() / len(fitted)

    def _loss(self, outputs: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
        targets = self.targets[torch.from_numpy(rows)]
        if self.classifies:
            return nn.functional.binary_cross_entropy_with_logits(outputs, targets, reduction="sum")
        return (outputs - targets).square().sum()

    @torch.no_grad()
    def _apply(self, module: nn.Module, features: Matrix, rows: np.ndarray) -> torch.Tensor:
        self.network.eval()
        passes = _chunks(rows, self.rows_a_pass(features.shape[1]))
        return torch.cat([module(self.standardise(features, part)).cpu() for part in passes])

    def predict(self, inputs: Inputs) -> np.ndarray:
        outputs = self._apply(self.network, inputs.features, np.arange(len(inputs.rows))).double()
        if self.classifies:
            return outputs.sigmoid().numpy()
        return outputs.numpy() * self.scale + self.centre

    def hidden_state(self, inputs: Inputs) -> np.ndarray:
        return self._apply(self.network[0], inputs.features, np.arange(len(inputs.rows))).numpy()


def _chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


@torch.no_grad()
def _copy(sources: list[torch.Tensor], targets: list[torch.Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)
