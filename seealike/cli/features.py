from pathlib import Path
from typing import Any

import click

from seealike.cli import _models


@click.command("features")
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option("--model", required=True, help="A name from `seealike models`, or a network.")
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="An .npz file."
)
@_models.condition_option
@_models.seed_option
@_models.vocabulary_option
@_models.geo_maps_option
@_models.scheduler_option
def command(
    images: Path, model: str, out: Path, geo_maps: str | None, scheduler: str | None, **options: Any
) -> None:
    """Save one model's features for a folder or list of images."""
    from seealike import work
    from seealike.analysis import observers
    from seealike.models.features.own import save_features

    if out.suffix.lower() != ".npz":
        raise click.BadParameter("The file's name must end in .npz.", param_hint="--out")
    out.parent.mkdir(parents=True, exist_ok=True)
    with work.cluster(scheduler):
        maps = observers.geo_source(images, geo_maps)
        table = observers.features(model, images, geo_maps=maps, **options)
    save_features(table, out)
    click.echo(f"{len(table):,} images x {table.shape[1]:,} features: {out}")
