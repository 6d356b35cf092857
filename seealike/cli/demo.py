import signal
import time
from contextlib import suppress
from pathlib import Path

import click


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=Path, default=Path("demo"))
@click.option("--no-serve", is_flag=True, help="Stop once the reports are written.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free port]")
def command(folder: Path, no_serve: bool, port: int) -> None:
    """Do the whole job on built-in pictures, with simulated participants."""
    click.echo("Drawing the pictures...")
    from seealike.webapp import server
    from seealike.webapp.demo import DEMOS
    from seealike.webapp.study.file import load_study

    studies = [demo.create(folder) for demo in DEMOS]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server stops with us.
    with server.in_background(studies, port) as address:
        for study in [] if no_serve else studies:
            click.echo("\n".join(server.announce(load_study(study), address)))
        click.echo("Simulated participants are taking both studies; then the models will.")
        for demo, study in zip(DEMOS, studies, strict=True):
            page = demo.report(study, address)
            click.echo(f"Report of the {demo.task} study: {page.resolve().as_uri()}")
        if not no_serve:
            click.echo("Open a study's address to take part. Press Ctrl+C to stop.")
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(1)
