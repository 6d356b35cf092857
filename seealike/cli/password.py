from pathlib import Path

import click


@click.command("password")
@click.argument("study", type=Path)
def command(study: Path) -> None:
    """Make a new dashboard password, and log everyone out."""
    from seealike.webapp.dashboard.login import new_password
    from seealike.webapp.study.site import open_site

    with open_site(study) as site:
        click.echo(new_password(site))
