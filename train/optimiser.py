"""Muon for the dense kernels and AdamW for the rest.

Muon (Jordan et al., 2024) evens out the singular values of each kernel's step. Torch's own takes no
convolution kernels, and always works in bfloat16, which most CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor, nn

from barnface.train.speed import QUICK_TYPE

_TRUNK_SHARE = 0.6  # of the learning rate: pretrained layers learn more slowly than new ones
_DECAY, _MOMENTUM = 0.05, 0.9
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's step, so that one rate serves both


class Muon(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                gradient = weight.grad.flatten(1)
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(gradient))
                momentum.lerp_(gradient, 1 - _MOMENTUM)
                step = _orthogonalised(gradient.lerp(momentum, _MOMENTUM))
                size = _ADAM_STEP_SIZE * max(step.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(step.reshape(weight.shape), alpha=group["lr"] * size)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = (matrix / (matrix.norm() + 1e-7)).to(QUICK_TYPE)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


def optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Each parameter group has a `share` of the schedule's learning rate."""
    dense: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            share = _TRUNK_SHARE if "trunk." in name else 1.0
            group = {"params": [weight], "share": share, "weight_decay": _DECAY * (weight.ndim > 1)}
            is_dense = "pyramid." in name and weight.ndim > 1 and weight.shape[1] > 1
            (dense if is_dense else others).append(group)
    return [Muon(dense, {"lr": 0.0}), torch.optim.AdamW(others, betas=(0.9, 0.99), fused=True)]
