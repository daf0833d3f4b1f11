"""The membership network: from how each lasting point moves, to the bone that it is worn on or what else it is."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.nomenclature.reading import read_names
from takewright.errors import NoBodyError
from takewright.labelling.membership.carrying import ADJACENT, BoneFit
from takewright.labelling.membership.features import GHOST, Sightings, describe
from takewright.labelling.naming.constraints import pool_with_names
from takewright.labelling.perception.anchors import locate_on_template
from takewright.labelling.perception.evidence import infer_at_frames, with_hands
from takewright.training.engine.task import Task
from takewright.training.synthesis.cluttered_takes import ClutteredTake, draw_cluttered_take
from takewright.training.synthesis.corpus import read_corpus
from takewright.training.synthesis.poses import PoseSampler
from takewright.training.synthesis.scenes import join_examples

Example = dict[str, Array]  # each array has a row for each point

_TAKES = 7400
_BATCH = 24  # takes
_NOISE = 0.25  # the range of what is added to each feature, so that no take is learnt by heart
_POINT_FEATURES, _BONE_FEATURES, _PAIR_FEATURES = 28, 11, 8
_INPUTS: dict[str, tuple[str, ...]] = dict.fromkeys(("points", "bones", "pairs", "partners"), ("count",))
_MISPLACED, _MISSED = 0.004, 0.003  # shares of the worn markers on which the body network is made to err


class _Exchange(nn.Module):
    """Each point hears from its partners."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, width)
        self.pair = nn.Linear(_PAIR_FEATURES, width // 2)
        self.message = nn.Linear(width // 2, width // 2)
        self.merge = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, width))

    def forward(self, hidden: Tensor, pairs: Tensor, partners: Tensor) -> Tensor:
        normed = self.norm(hidden)
        own, other = self.project(normed).chunk(2, -1)
        heard = functional.embedding(partners, other)
        messages = self.message(functional.relu(own[:, None] + heard + self.pair(pairs)))
        return self.merge(torch.cat([normed, messages.amax(1), messages.mean(1)], -1))


class MembershipNetwork(nn.Module):
    """Gives each point logits for being worn on each bone, and for each other kind. Both sides are treated alike."""

    def __init__(self, width: int = 64, depth: int = 3, bone_width: int = 24) -> None:
        super().__init__()
        self.embed = nn.Linear(_POINT_FEATURES + bone_width, width)
        self.bone_kinds = nn.Parameter(torch.randn(rig.BODY_BONES, bone_width) * 0.2)
        self.embed_bone = nn.Linear(_BONE_FEATURES, bone_width)
        self.rate_bone = nn.Linear(bone_width, bone_width)
        self.exchanges = nn.ModuleList(_Exchange(width) for _ in range(depth))
        self.norm = nn.LayerNorm(width)
        self.ask = nn.Linear(width, bone_width)
        self.read = nn.Linear(width, GHOST + 2 - rig.BODY_BONES)
        left = np.minimum(np.arange(rig.BODY_BONES), rig.OPPOSITE[: rig.BODY_BONES])
        self.left = nn.Buffer(torch.tensor(left), persistent=False)

    def forward(self, points: Tensor, bones: Tensor, pairs: Tensor, partners: Tensor) -> Tensor:
        on_bones = self.rate_bone(functional.relu(self.embed_bone(bones) + self.bone_kinds[self.left]))
        hidden = self.embed(torch.cat([points, on_bones.amax(1)], -1)).float()
        for exchange in self.exchanges:
            hidden = hidden + exchange(hidden, pairs, partners.long())
        hidden = self.norm(hidden)
        which_bone = (on_bones * self.ask(hidden)[:, None]).sum(-1).float().log_softmax(-1)
        kinds = self.read(hidden).float()
        return torch.cat([kinds[:, :1] + which_bone, kinds[:, 1:]], -1)


def membership_task() -> Task:
    return Task(MembershipNetwork(), _draw_batches, _measure_loss, _INPUTS, ("logits",), 5700, _make_examples)


def _make_examples(motion: Path) -> list[Example]:
    """Runs the body network and a skeleton on made-up takes, which takes most of the training's time."""
    corpus = read_corpus(motion)
    sampler = PoseSampler(corpus)
    examples = []
    for index in trange(_TAKES, unit="take", mininterval=5):
        rng = np.random.default_rng([0, index])
        take = draw_cluttered_take(corpus, sampler, rng)
        with suppress(NoBodyError):
            posteriors = infer_posteriors(take, rng)
            on_template = locate_on_template(posteriors)
            fit = BoneFit.measure(take.points, posteriors, on_template)
            examples.append(make_example(take, posteriors, on_template, fit))
    return examples


def infer_posteriors(take: ClutteredTake, rng: np.random.Generator) -> Array:
    """Each point's mean. The body network errs more on real takes, so a few markers are hidden or moved from it."""
    points, classes = take.points, take.classes
    is_seen = np.isfinite(points[..., 0])
    frames = np.union1d(np.arange(0, len(points), 3), is_seen.argmax(0)[~is_seen[::3].any(0)])
    evidence = infer_at_frames(points, frames)
    if not len(evidence.frames):
        raise NoBodyError
    evidence = with_hands(evidence, points)
    posteriors = pool_with_names(evidence, evidence.indices, len(classes), read_names(take.names)).astype(np.float32)

    worn = np.flatnonzero(classes < rig.BODY_BONES)
    luck = rng.random(len(worn))
    misplaced, missed = worn[luck > 1 - _MISPLACED], worn[luck < _MISSED]
    apart = length(points[0, misplaced, None] - points[0])
    is_elsewhere = np.isfinite(apart) & (classes[misplaced, None] != classes)
    posteriors[misplaced] = posteriors[np.where(is_elsewhere, apart, np.inf).argmin(1)]
    posteriors[missed] *= rng.random((len(missed), 1)) ** 3
    return posteriors


def make_example(take: ClutteredTake, posteriors: Array, on_template: Array, fit: BoneFit) -> Example:
    frames_seen = np.isfinite(take.points[..., 0]).sum(0)
    presence = frames_seen / np.percentile(frames_seen, 90)
    seen = Sightings(take.points, posteriors, read_names(take.names), take.is_expected, presence, take.steadiness)
    return describe(seen, on_template, fit) | {"classes": take.classes}


def _draw_batches(examples: list[Example], rng: np.random.Generator) -> Iterator[Example]:
    """The points of several takes, end to end."""
    while True:
        chosen = [examples[index] for index in rng.integers(len(examples), size=_BATCH)]
        counts = [len(example["classes"]) for example in chosen]
        batch = join_examples(chosen)
        for name in ("points", "bones", "pairs"):
            batch[name] += _NOISE * (rng.random(batch[name].shape, np.float32) - 0.5)
        first_rows = np.repeat(np.cumsum(counts) - counts, counts)
        yield batch | {"partners": (batch["partners"] + first_rows[:, None]).astype(np.float32)}


def _measure_loss(network: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    """Cross-entropy of the kind, and less of the bone. A marker beside a joint may be given either bone."""
    log_odds = network(*(batch[name] for name in _INPUTS)).log_softmax(-1)
    classes = batch["classes"]
    is_bone = np.arange(GHOST + 1) < rig.BODY_BONES
    same_kind = np.eye(GHOST + 1, dtype=bool) | np.outer(is_bone, is_bone)
    same_part = np.eye(GHOST + 1, dtype=bool)
    same_part[: rig.BODY_BONES, : rig.BODY_BONES] = ADJACENT
    loss = 0.03 * functional.nll_loss(log_odds, classes)
    for weight, is_right in ((1, same_kind), (0.3, same_part)):
        is_wrong = torch.tensor(~is_right, device=classes.device)[classes]
        loss = loss - weight * log_odds.masked_fill(is_wrong, -1e4).logsumexp(-1).mean()
    return loss
