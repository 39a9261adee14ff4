"""The generator's three losses. Strokes are complex control points, (n, 4), on the page."""

from __future__ import annotations

from collections.abc import Callable

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from free2cad_addon.drawing.beziers import POINTS, bernstein

Look = Callable[[Tensor, int], list[Tensor]]  # an image network: pictures and a depth, to feature maps
BASIS = torch.from_numpy(bernstein(POINTS).T).to(torch.complex64)
PIXELS, PEN = 96, 0.9  # the perceptual loss's picture, and the pen's radius in its pixels
STAGES = 2  # early layers see geometry


def points_on(strokes: Tensor) -> Tensor:
    return strokes @ BASIS


def matched_l1(strokes: Tensor, guides: Tensor) -> Tensor:
    """L1 between each stroke's control points and those of the guide that the Hungarian method gives it."""
    ours, theirs = (torch.view_as_real(controls).flatten(1) for controls in (strokes, guides))
    _, partners = linear_sum_assignment(torch.cdist(ours.detach(), theirs, p=1).numpy())
    return (ours - theirs[partners]).abs().mean()


def distances_to(points: Tensor, polylines: Tensor) -> Tensor:
    """From each row's points, (n, k), to that row's polyline, (n, m). Both get a gradient."""
    with torch.no_grad():
        apart = points[:, :, None] - (polylines[:, None, 1:] + polylines[:, None, :-1]) / 2
        nearest = (apart.real**2 + apart.imag**2).argmin(dim=2)
    start, end = polylines.gather(1, nearest), polylines.gather(1, nearest + 1)
    with torch.no_grad():  # the distance is least here, so moving the foot changes nothing to first order
        foot = ((points - start) / (end - start + 1e-9)).real.clamp(0, 1)
    return (points - start - foot * (end - start)).abs()


def hausdorff(strokes: Tensor, contours: Tensor) -> Tensor:
    """The mean over strokes of the Hausdorff distance between each and its contour."""
    points = points_on(strokes)
    return (
        torch.cat([distances_to(points, contours), distances_to(contours, points)], dim=1).amax(dim=1).mean()
    )


def rasterised(polylines: Tensor) -> Tensor:
    """A differentiable picture of the unit square, (PIXELS, PIXELS): a Gaussian dab at each half segment."""
    dabs = torch.stack([torch.lerp(polylines[:, :-1], polylines[:, 1:], at) for at in (0.25, 0.75)]).flatten()
    amounts = polylines.detach().diff().abs().flatten().repeat(2) * PIXELS / 2
    centres = torch.arange(PIXELS) + 0.5
    down, across = (
        (((axis[:, None] * PIXELS - centres) / PEN).square().clamp(max=40) / -2).exp()
        for axis in (dabs.imag, dabs.real)
    )
    return 1 - (-(down * amounts[:, None]).T @ across).exp()


def perceptual(look: Look, strokes: Tensor, contours: Tensor) -> Tensor:
    """How unlike the strokes and the contours look to an image network."""
    with torch.no_grad():
        wanted = look(rasterised(contours)[None], STAGES)
    seen = look(rasterised(points_on(strokes))[None], STAGES)
    return torch.stack([(a - b).square().mean() for a, b in zip(seen, wanted, strict=True)]).sum()
