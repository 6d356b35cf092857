from pathlib import Path

import click


@click.command("new")
@click.argument("task", type=click.Choice(["ranking", "categories"]))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--preset", help="Which published protocol to start from. A wrong name lists them.")
def command(task: str, folder: Path, preset: str | None) -> None:
    """Write a commented study file with the papers' settings."""
    from seealike.webapp.new import new_study

    path = new_study(task, folder, preset)
    click.echo(f'Wrote {path}. Point it at your images, then run: seealike check "{path}"')
