import time
from pathlib import Path

import click

from seealike.errors import plural


@click.command("simulate")
@click.argument("study", type=Path)
@click.option("--participants", type=click.IntRange(1, 100_000), required=True)
@click.option("--url", help="A running server. Without it, one is started on loopback.")
@click.option("--concurrency", type=click.IntRange(1, 1000), default=8, show_default=True)
def command(study: Path, participants: int, url: str | None, concurrency: int) -> None:
    """Send simulated participants through a study, over HTTP."""
    from seealike.webapp.simulate import simulate

    start = time.monotonic()
    finished = len(simulate(study, participants, url, concurrency))
    who = plural(finished, "simulated participant")
    click.echo(f"{who} finished in {time.monotonic() - start:.1f} s.")
    click.echo("Their answers are kept apart from people's: add --simulated to export or compare.")
