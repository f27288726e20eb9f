"""The keypoint network: each cell of a feature map votes for where each point is."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from barnface.model.spec import Spec
from barnface.nets.latent import LatentChain, Step
from barnface.nets.spline import pixel_centres, square_grid
from barnface.nets.trunks import build_pyramid

# Four more points, which nobody labels, learn to sit on the head's left, top, right and bottom.
BOX_POINTS = 4
# Sharper than the trained heat map, so that a point picks one of two rival spots, not their mean.
_SHARPNESS = 2.0


class Votes(NamedTuple):
    """For B crops, N cells and K keypoints; positions run from -1 to 1 over the warped crop."""

    heat: Tensor  # (B, K + 4, N) logits over the cells
    votes: Tensor  # (B, K + 4, 2, N) where each cell puts each point
    points: Tensor  # (B, K + 4, 2)
    visible: Tensor  # (B, K) logits
    log_spread: Tensor  # (B, K) log of the standard deviation along one axis
    face: Tensor  # (B,) logit that a head is in the middle of the crop
    species: Tensor  # (B, S) logits
    chain: list[Step]  # the latent-landmark head's steps, if it placed the keypoints


class Keypoints(nn.Module):
    cells: Tensor

    def __init__(self, spec: Spec, pretrained: bool) -> None:
        super().__init__()
        points, species, width = len(spec.skeleton.names), len(spec.species), spec.width
        self.count, self.mirror_order = points, spec.skeleton.mirror_order
        self.pyramid = build_pyramid(spec.trunk, width, None, pretrained)
        self.cell_size = 2 * self.pyramid.stride / spec.crop_side
        cells = square_grid(pixel_centres(spec.crop_side // self.pyramid.stride)).T.contiguous()
        self.register_buffer("cells", cells, persistent=False)
        self.latent = None
        if spec.latent_steps:
            self.latent = LatentChain(spec.latent_steps, width, points, self.cell_size)
        self.local = nn.Conv2d(width, (points + BOX_POINTS) * 5, 1)
        self.whole = nn.Linear(self.pyramid.deep_channels, points + 1 + species)
        self.doubt = nn.Parameter(torch.full((points,), 0.5))
        for layer in (self.local, self.whole):
            nn.init.normal_(layer.weight, std=0.01)

    def forward(self, image: Tensor) -> Votes:
        """`image` is (B, 3, side, side), normalised."""
        return self.vote(*self.pyramid(image))

    def vote(self, features: Tensor, deep: Tensor) -> Votes:
        count = self.count
        local = self.local(features).float().reshape(-1, count + BOX_POINTS, 5, self.cells.shape[1])
        whole = self.whole(deep.mean((2, 3))).float()

        heat = local[:, :, 0]
        votes = self.cells + local[:, :, 1:3] * self.cell_size
        sharpened, chain = heat * _SHARPNESS, []
        if self.latent:
            chain = self.latent(features, self.cells)
            heat = torch.cat([chain[-1].heat, heat[:, count:]], 1)
            sharpened = torch.cat([chain[-1].heat, sharpened[:, count:]], 1)
            votes = torch.cat([chain[-1].votes, votes[:, count:]], 1)
        weights = sharpened.softmax(-1).unsqueeze(-1)
        points = (votes @ weights).squeeze(-1)
        judged = (local[:, :count, 3:] @ weights[:, :count].detach()).squeeze(-1)

        # Votes that disagree are the best sign of a wrong point.
        apart = (votes[:, :count] - points[:, :count].unsqueeze(-1)).square().sum(2)
        scatter = (apart * heat[:, :count].softmax(-1)).sum(-1).detach()
        log_spread = judged[..., 1] + self.doubt * 0.5 * torch.log(scatter + 1e-4) - 2.0
        visible = judged[..., 0] + whole[:, :count]
        return Votes(
            heat, votes, points, visible, log_spread, whole[:, count], whole[:, count + 1 :], chain
        )
