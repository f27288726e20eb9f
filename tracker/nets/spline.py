"""A thin-plate spline on a fixed control grid, written as products with constant matrices.

Positions are (x, y) from -1 to 1 between a crop's outer edges. The spline G takes a position in
the warped crop to the position in the plain crop that it shows. TensorRT converts no linear solve,
so the solve happens once, here, and G is linear in the control points' offsets.
"""

import torch
from torch import Tensor, nn

CONTROL_SIDE = 5
CONTROLS = CONTROL_SIDE**2
_LATTICE_SIDE = 33


def square_grid(ticks: Tensor) -> Tensor:
    """Every (x, y) pair of N ticks, row by row: (N*N, 2)."""
    return torch.cartesian_prod(ticks, ticks).flip(1)


def pixel_centres(side: int) -> Tensor:
    """Where the centres of `side` pixels lie between -1 and 1."""
    return (torch.arange(side) * 2 + 1) / side - 1


def _kernel(points: Tensor, controls: Tensor) -> Tensor:
    squared = (points.unsqueeze(-2) - controls).square().sum(-1)
    return squared * torch.log(squared + 1e-9)


class Spline(nn.Module):
    """Maps points, and whole sampling grids of `side` x `side` pixels, given (B, 25, 2) offsets."""

    controls: Tensor
    radial: Tensor
    linear: Tensor
    constant: Tensor
    bending: Tensor
    lattice: Tensor
    enlarge: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        controls = square_grid(torch.linspace(-1, 1, CONTROL_SIDE)).double()
        affine = torch.cat([controls, torch.ones(CONTROLS, 1)], 1)
        system = torch.cat(
            [
                torch.cat([_kernel(controls, controls), affine], 1),
                torch.cat([affine.T, torch.zeros(3, 3)], 1),
            ]
        )
        solution = torch.linalg.inv(system)[:, :CONTROLS]
        self._keep("controls", controls)
        self._keep("radial", solution[:CONTROLS])
        self._keep("linear", solution[CONTROLS:-1])
        self._keep("constant", solution[-1])
        # offsets.T @ bending @ offsets is the spline's bending energy.
        self._keep("bending", solution[:CONTROLS])

        # G is smooth, so a coarse lattice, interpolated, stands in for it at every pixel.
        ticks = torch.linspace(-1, 1, _LATTICE_SIDE)
        self._keep("lattice", self.basis(square_grid(ticks)).T)
        distance = (pixel_centres(side)[:, None] - ticks).abs() / (ticks[1] - ticks[0])
        self._keep("enlarge", (1 - distance).clamp(min=0))

    def _keep(self, name: str, value: Tensor) -> None:
        self.register_buffer(name, value.float().contiguous(), persistent=False)

    def basis(self, points: Tensor) -> Tensor:
        """How much each control point moves each of (..., 2) points: (..., 25)."""
        return _kernel(points, self.controls) @ self.radial + points @ self.linear + self.constant

    def forward(self, offsets: Tensor, points: Tensor) -> Tensor:
        """G at (B, N, 2) points."""
        return points + self.basis(points) @ offsets

    def displacement(self, offsets: Tensor) -> Tensor:
        """G(p) - p on the coarse lattice: (B, 2, 33, 33)."""
        flat = offsets.transpose(1, 2) @ self.lattice
        return flat.reshape(-1, 2, _LATTICE_SIDE, _LATTICE_SIDE)

    def grid(self, offsets: Tensor) -> Tensor:
        """G at every pixel, as `grid_sample` takes it: (B, side, side, 2)."""
        # A spline reproduces the identity exactly, so moved control points give G itself.
        coarse = self.displacement(offsets + self.controls)
        return (self.enlarge @ coarse @ self.enlarge.T).permute(0, 2, 3, 1)
