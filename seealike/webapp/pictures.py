"""The pictures that browsers get: encoded afresh, under names that say nothing."""

import hashlib
import json
from contextlib import nullcontext
from pathlib import Path

from PIL import Image

from seealike.files import atomic
from seealike.stimuli.decoding import alone_if_huge
from seealike.webapp.study.file import Study
from seealike.webapp.tasks.base import Layout
from seealike.work import parallel_map


def folder_of(study: Study) -> Path:
    return study.data_folder / ".pictures"


def file_names(study: Study, layout: Layout, fingerprint: str) -> list[str]:
    """A name for each picture. Working one out takes the study file and all of its images."""
    recipes = (json.dumps([fingerprint, recipe], sort_keys=True) for recipe in layout.pictures)
    suffix = study.task.picture_format
    return [f"{hashlib.sha256(recipe.encode()).hexdigest()[:24]}.{suffix}" for recipe in recipes]


def render_missing(study: Study, layout: Layout, names: list[str]) -> None:
    folder = folder_of(study)
    folder.mkdir(parents=True, exist_ok=True)
    recipes = dict(zip(names, layout.pictures, strict=True))
    sources = study.task.sources()

    def render(name: str) -> None:
        recipe = recipes[name]
        with alone_if_huge(sources[recipe["source"]]) if "source" in recipe else nullcontext():
            image = Image.fromarray(study.task.render(recipe))
        with atomic(folder / name) as scratch:
            image.save(scratch, quality=92, subsampling=0, compress_level=3)

    # In the order of the names, so that file times do not follow the classes.
    missing = sorted(recipes.keys() - {file.name for file in folder.iterdir()})
    for _ in parallel_map(render, missing, "Preparing pictures"):
        pass
