from pathlib import Path
from typing import Any

import click

from seealike.cli._tables import given, is_study, table_options


@click.command("agreement")
@click.argument("table", type=click.Path(exists=True, path_type=Path))
@table_options
@click.option("--seed", type=click.IntRange(min=0), help="For resampling.  [default: 0]")
def command(table: Path, out: Path, **options: Any) -> None:
    """Report how far people agree, from a table of rankings or choices."""
    if is_study(table):
        raise click.UsageError("Give a table. For a study, `seealike export` reports agreement.")

    from seealike.analysis.agreement import agreement

    report = agreement(table, **given(options))
    page = report.write(out)
    click.echo(f"{report.summary_text}\nReport: {page}")
