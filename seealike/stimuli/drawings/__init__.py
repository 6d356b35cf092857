"""Pictures drawn in code from a seed, for the demo and for tests."""

from seealike.stimuli.drawings.collection import draw_collection
from seealike.stimuli.drawings.scenes import draw_scenes

__all__ = ["draw_collection", "draw_scenes"]
