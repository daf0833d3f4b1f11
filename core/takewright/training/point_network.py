"""The labelling network: attention and EdgeConv over one frame's points, saying where on the body each sits."""

import torch
from torch import Tensor, nn
from torch.nn import functional

NEIGHBOURS = 4


def _distances(points: Tensor) -> Tensor:
    x, y, z = (axis[:, None] - axis[:, :, None] for axis in points.unbind(-1))
    return (x * x + y * y + z * z).sqrt()


class _Attention(nn.Module):
    """Each head has its own preference for near points, and also reports where it looked."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.locate = nn.Linear(3 * heads, width, bias=False)
        self.log_slope = nn.Parameter(torch.linspace(-1.0, 2.5, heads))

    def forward(self, features: Tensor, points: Tensor, distances: Tensor) -> Tensor:
        projected = self.project(self.norm(features)).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)
        logits = (query * query.shape[-1] ** -0.5) @ key.transpose(-1, -2)
        slope = self.log_slope.exp()[:, None, None].to(logits.dtype)
        weights = (logits - slope * distances[:, None].to(logits.dtype)).softmax(-1)
        looked = (weights.flatten(1, 2) @ points).unflatten(1, (self.heads, -1)) - points[:, None]
        gathered = (weights @ value).transpose(1, 2).flatten(2)
        return self.merge(gathered) + self.locate(4 * looked.transpose(1, 2).flatten(2))


class _EdgeConv(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, width)
        self.edge = nn.Linear(4, width // 2, bias=False)
        self.merge = nn.Linear(width // 2, width)

    def forward(self, features: Tensor, chooser: Tensor, edges: Tensor) -> Tensor:
        own, other = self.project(self.norm(features)).chunk(2, -1)
        messages = own[:, :, None] + (chooser @ other).unflatten(1, (-1, NEIGHBOURS)) + self.edge(edges)
        return self.merge(functional.relu(messages).mean(2))


class PointNetwork(nn.Module):
    """Gives each point logits over `anchors` places and a last class for ghosts, and its way to its body's centre."""

    def __init__(self, anchors: int, width: int, depth: int, heads: int, reach: float) -> None:
        super().__init__()
        self.reach = reach  # metres that count as one unit
        self.embed = nn.Linear(3 + 12 + 4 * NEIGHBOURS, width)
        self.attention = nn.ModuleList(_Attention(width, heads) for _ in range(depth))
        self.local = nn.ModuleList(_EdgeConv(width) for _ in range(0, depth, 2))
        self.mix = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
            for _ in range(depth)
        )
        self.norm = nn.LayerNorm(width)
        self.place = nn.Linear(width, anchors + 1)
        self.centre = nn.Linear(width, 3)

    def forward(self, points: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        """Aligned points (B, N, 3) and which are real rather than padding (B, N), as 0 or 1. N is at least 5."""
        points = (points / self.reach).clamp(-3, 3)
        distances = _distances(points) + 1e4 * (1 - seen[:, None])
        nearest = distances.topk(NEIGHBOURS + 1, largest=False).indices[..., 1:].flatten(1)
        offsets = points.gather(1, nearest[..., None].expand(-1, -1, 3)).unflatten(1, (-1, NEIGHBOURS))
        offsets = offsets - points[:, :, None]
        apart = offsets.square().sum(-1, keepdim=True).sqrt()
        edges = torch.cat([3 * offsets / (apart + 0.15), (apart + 0.02).log() + 2], -1)
        # Picking neighbours by a matrix product trains much faster on a CPU than indexing does.
        # They are compared as floats, since WebGPU has no 64-bit integers.
        slots = torch.arange(points.shape[1], device=points.device).float()
        chooser = (nearest[..., None].float() == slots).to(points.dtype)
        waves = torch.cat([4 * points, 11 * points], -1)
        features = self.embed(torch.cat([2 * points, waves.sin(), waves.cos(), edges.flatten(2)], -1)).float()
        for layer, (attention, mix) in enumerate(zip(self.attention, self.mix, strict=True)):
            if layer % 2 == 0:
                features = features + self.local[layer // 2](features, chooser, edges)
            features = features + attention(features, points, distances)
            features = features + mix(features)
        features = self.norm(features)
        return self.place(features), 0.2 * self.reach * self.centre(features)
