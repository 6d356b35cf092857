from pathlib import Path

import click


@click.command("export")
@click.argument("study", type=Path)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--simulated", is_flag=True, help="Export simulated runs instead of people's.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.6,
    show_default=True,
    help="The share of raters who must agree.",
)
@click.option("--psych-ds", is_flag=True, help="Write a Psych-DS data set with a codebook instead.")
def command(study: Path, out: Path, simulated: bool, threshold: float, psych_ds: bool) -> None:
    """Write a study's answers, participants and agreement tables."""
    from seealike.webapp.export import export

    collected = export(study, out, simulated, threshold, psych_ds)
    click.echo("\n".join(collected.notes))
    click.echo(f"Wrote {len(collected.answers):,} rows{' (simulated)' * simulated} to {out}.")
