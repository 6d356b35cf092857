from pathlib import Path

import click


@click.command("restore")
@click.argument("study", type=Path)
@click.argument("backup", type=Path)
def command(study: Path, backup: Path) -> None:
    """Put a backup into a study's empty database. Stop the server first."""
    from seealike.webapp.storage.backup import restore

    counts = restore(backup, study)
    click.echo(f"Restored {counts['runs']:,} runs and {counts['answers']:,} answers.")
