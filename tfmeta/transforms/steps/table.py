"""Every kind of step, by the name of its field in TransformStep."""

from tfmeta.transforms.steps.base import Step
from tfmeta.transforms.steps.bucketize import Bucketize
from tfmeta.transforms.steps.cast import Cast
from tfmeta.transforms.steps.clip import Clip
from tfmeta.transforms.steps.fill import Fill
from tfmeta.transforms.steps.hash import Hash
from tfmeta.transforms.steps.is_missing import IsMissing
from tfmeta.transforms.steps.log1p import Log1p
from tfmeta.transforms.steps.min_max import MinMax
from tfmeta.transforms.steps.pad import Pad
from tfmeta.transforms.steps.vocabulary import Vocabulary
from tfmeta.transforms.steps.z_score import ZScore

STEPS: dict[str, type[Step]] = {
    step.name: step for step in (Fill, IsMissing, Clip, Log1p, ZScore, MinMax, Bucketize, Vocabulary, Hash, Pad, Cast)
}
