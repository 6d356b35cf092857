import textwrap

import click

_OTHERS = """\
Also, wherever a command takes --models:
  all        the 23 descriptors
  combined   a weighted sum of their kernels, with weights from the training images
  boost, boost_color, boost_texture, boost_shape
             in ranking studies, the boosted model of Zhang, Samaras & Zelinsky 2008
  a network or a model of your own: see `seealike evaluate --help`"""


@click.command()
@click.argument("names", nargs=-1)
def command(names: tuple[str, ...]) -> None:
    """List the recognition models, and how each departs from its original."""
    from seealike.models.catalogue import catalogue

    table = catalogue(",".join(names) or "all").to_dict("records")
    line = "{name:<15}{dimension:>9}  {kernel:<22}{citation}"
    click.echo(line.format_map({key: key for key in ["name", "dimension", "kernel", "citation"]}))
    sharing: dict[tuple[str, ...], list[str]] = {}
    for row in table:
        if row["standardise"]:
            row["kernel"] += ", standardised"
        if row["approximate"]:
            row["citation"] += " (approximate)"
        click.echo(line.format_map(row))
        sharing.setdefault(row["departures"], []).append(row["name"])
    click.echo("\nDepartures from the originals")
    for departures, sharers in sharing.items():
        click.echo("\n" + ", ".join(sharers))
        for sentence in departures or ["None."]:
            click.echo(
                textwrap.fill(sentence, 100, initial_indent="  - ", subsequent_indent="    ")
            )
    if not names:
        click.echo("\n" + _OTHERS)
