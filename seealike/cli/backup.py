from pathlib import Path

import click

from seealike.errors import plural


@click.command("backup")
@click.argument("study", type=Path)
@click.option("--out", metavar="DIR", type=Path, required=True, help="Gets one new, dated file.")
def command(study: Path, out: Path) -> None:
    """Copy a study's database into one file. It is safe while serving."""
    from seealike.webapp.storage.backup import backup

    file, counts = backup(study, out)
    runs, answers = plural(counts["runs"], "run"), plural(counts["answers"], "answer")
    click.echo(f"Wrote {file}: {runs}, {answers}.")
    click.echo(
        "It holds platform ids, so keep it private. The study file and images are not in it."
    )
