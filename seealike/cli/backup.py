from pathlib import Path

import click


@click.command("backup")
@click.argument("study", type=Path)
@click.option("--out", metavar="DIR", type=Path, required=True, help="Gets one new, dated file.")
def command(study: Path, out: Path) -> None:
    """Copy a study's database into one file. It is safe while serving."""
    from seealike.webapp.storage.backup import backup

    file, counts = backup(study, out)
    click.echo(f"Wrote {file}: {counts['runs']:,} runs, {counts['answers']:,} answers.")
    click.echo(
        "It holds platform ids, so keep it private. The study file and images are not in it."
    )
