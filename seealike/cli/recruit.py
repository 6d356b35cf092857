from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

if TYPE_CHECKING:
    from seealike.webapp.recruiters.paying.campaign import Campaign
    from seealike.webapp.recruiters.paying.platform import Listing, Submission
    from seealike.webapp.recruiters.paying.review import Review
    from seealike.webapp.study.site import Site

_study = click.argument("study", type=Path)
_yes = click.option("--yes", is_flag=True, help="Show the total, but do not ask.")
_places = click.option("--places", type=click.IntRange(1, 1_000_000), help="See the study file.")


@click.group("recruit")
def command() -> None:
    """Invite participants, list a study on Prolific or MTurk, and pay."""


def _site(study: Path) -> "Site":
    from seealike.webapp.study.site import open_site

    return click.get_current_context().with_resource(open_site(study))


def _campaign(site: "Site", yes: bool = False) -> "Campaign":
    from seealike.webapp.recruiters.mturk import CLOSED
    from seealike.webapp.recruiters.paying.campaign import Campaign

    def confirm(text: str) -> None:
        click.echo(text)
        if not yes:
            click.confirm("Go ahead?", abort=True)

    if site.settings.recruiting.via == "mturk":
        click.echo(CLOSED, err=True)
    return Campaign(site.settings.recruiting, site.study_id, confirm)


def _review(study: Path, yes: bool) -> "Review":
    from seealike.webapp.recruiters.paying.review import Review
    from seealike.webapp.recruiters.people import people

    site = _site(study)
    return Review(_campaign(site, yes), people(site))


def _show(*listings: "Listing") -> None:
    for listing in listings:
        click.echo(f"{listing.id}: {listing.state}, {listing.places:,} places. {listing.page}")


def _name(why: str, submissions: Sequence["Submission"]) -> None:
    if submissions:
        click.echo("\n  ".join([f"{why}:", *(row.person for row in submissions)]))


@command.command()
@_study
@click.option("--count", type=click.IntRange(1, 100_000), default=1, help="Single-use links.")
def link(study: Path, count: int) -> None:
    """Print the link to give out, or make new single-use links."""
    from seealike.webapp.recruiters.local import SingleUse
    from seealike.webapp.recruiters.paying.study import entry_address

    site = _site(study)
    if isinstance(site.recruiter, SingleUse):
        click.echo("\n".join(site.recruiter.invite(entry_address(site), count)))
    elif count > 1:
        raise click.UsageError('--count needs via = "single_use" under [recruiting].')
    else:
        click.echo(site.recruiter.link(entry_address(site)))


@command.command("people")
@_study
@click.option("--out", metavar="FILE.csv", type=Path, required=True)
def list_people(study: Path, out: Path) -> None:
    """Write each platform id beside its run, for paying or crediting by hand."""
    from seealike.tables.sheets import write_csv
    from seealike.webapp.recruiters.people import people

    table = people(_site(study))
    write_csv(table, out)
    click.echo(f"Wrote {len(table):,} people to {out}. It identifies them: do not share it.")


@command.command()
@_study
@_places
def quote(study: Path, places: int | None) -> None:
    """Show what a launch would cost, with fees."""
    click.echo(_campaign(_site(study)).quote(places))


@command.command()
@_study
@_places
def draft(study: Path, places: int | None) -> None:
    """Make an unpublished study on Prolific, to look over on their site."""
    from seealike.webapp.recruiters.paying.study import working_link

    site = _site(study)
    _show(_campaign(site).draft(site.settings.title, working_link(site), places))


@command.command()
@_study
@_places
@click.option("--again", is_flag=True, help="List the study a second time.")
@_yes
def launch(study: Path, places: int | None, again: bool, yes: bool) -> None:
    """Show the cost, ask, and publish the study or create its HIT."""
    from seealike.webapp.recruiters.paying.study import working_link

    site = _site(study)
    _show(_campaign(site, yes).launch(site.settings.title, working_link(site), places, again))


@command.command()
@_study
@click.argument("id")
def attach(study: Path, id: str) -> None:
    """Adopt a study or HIT that you made on the platform's site."""
    _show(_campaign(_site(study)).attach(id))


@command.command()
@_study
def status(study: Path) -> None:
    """Show the listings, the submissions and the money committed."""
    from seealike.webapp.recruiters.base import money
    from seealike.webapp.recruiters.people import people

    site = _site(study)
    campaign = _campaign(site)
    _show(*campaign.listings())
    submissions, runs = campaign.submissions(), people(site)
    states = Counter(row.state for row in submissions)
    counts = ", ".join(f"{count:,} {state}" for state, count in states.most_common())
    click.echo(f"On {campaign.platform.name}: {counts or 'no submissions'}.")
    click.echo(f"Here: {runs['completed'].sum():,} finished, {runs['usable'].sum():,} usable.")
    unlisted = runs["usable"] & ~runs["person"].isin([row.person for row in submissions])
    if unlisted.any():
        why = "Usable, but not on the platform's list (not yet sent in, a preview or a typed id)"
        click.echo(f"{why}: {', '.join(runs['participant'][unlisted])}.")
    budget = campaign.ledger.budget
    limit = "" if budget is None else f" of {money(budget)}"
    click.echo(f"Committed: {money(campaign.ledger.committed())}{limit}.")
    if unknown := campaign.reconcile():
        click.echo(f"The outcome of {len(unknown):,} ledger entries is unknown; see `ledger`.")


@command.command()
@_study
@click.option("--places", type=click.IntRange(1, 1_000_000), help="Default: those that are short.")
@_yes
def extend(study: Path, places: int | None, yes: bool) -> None:
    """Add places, for instance to make up for excluded runs."""
    from seealike.webapp.recruiters.people import people

    site = _site(study)
    _show(_campaign(site, yes).extend(places, int(people(site)["usable"].sum())))


def _add_change(name: str, state: Literal["open", "paused", "closed"], help: str) -> None:
    @command.command(name, help=help)
    @_study
    def change(study: Path) -> None:
        _show(*_campaign(_site(study)).set_state(state))


_add_change("pause", "paused", "Stop the platform sending people, for now.")
_add_change("resume", "open", "Offer the remaining places again.")
_add_change("stop", "closed", "End the study on Prolific, or expire its HITs.")


@command.command()
@_study
@click.argument("people", metavar="[PERSON]...", nargs=-1)
@_yes
def approve(study: Path, people: tuple[str, ...], yes: bool) -> None:
    """Pay everyone who finished and submitted, or else the people named."""
    reviewed = _review(study, yes).approve(people)
    click.echo(f"Approved {len(reviewed.done):,}.")
    _name("Still waiting for you to approve or reject them by name", reviewed.left)


@command.command()
@_study
@click.argument("person")
@click.option("--reason", required=True, help="The person reads this.")
@_yes
def reject(study: Path, person: str, reason: str, yes: bool) -> None:
    """Refuse to pay one person."""
    click.echo(f"Rejected {_review(study, yes).reject(person, reason).person}.")


@command.command()
@_study
@click.argument("people", metavar="[PERSON]...", nargs=-1)
@click.option("--cents", type=click.IntRange(1, 10**9), help="For each: 150 is 1.50.")
@click.option("--everyone", is_flag=True, help="Each approved person.")
@click.option("--file", type=Path, help="A sheet with the columns participant and cents.")
@click.option("--reason", required=True, help="Kept in the ledger. MTurk also sends it.")
@click.option("--name", help="Nobody gets a bonus of one name twice. Give one to pay another.")
@_yes
def bonus(
    study: Path,
    people: tuple[str, ...],
    cents: int | None,
    everyone: bool,
    file: Path | None,
    reason: str,
    name: str | None,
    yes: bool,
) -> None:
    """Pay bonuses. Running it again pays only those who were missed."""
    from seealike.webapp.recruiters.paying.study import read_bonuses

    if bool(people) + everyone + bool(file) != 1 or bool(cents) == bool(file):
        raise click.UsageError("Give --cents with people or --everyone, or else --file.")
    amounts = read_bonuses(file) if file else dict.fromkeys(people, cents or 0)
    review = _review(study, yes)
    amounts = review.everyone(cents) if everyone and cents else amounts
    paid = review.bonus(amounts, reason, name)
    had = len(amounts) - len(paid.done) - len(paid.left)
    click.echo(f"Paid {len(paid.done):,}. {had:,} already had this bonus.")
    _name("Not paid, since they may have had it; see `ledger` and the platform", paid.left)


@command.command()
@_study
@click.option("--give-up", type=int, metavar="ENTRY", help="Record that it never went through.")
@_yes
def ledger(study: Path, give_up: int | None, yes: bool) -> None:
    """Check unknown outcomes with the platform, and list all that was asked of it."""
    from seealike.webapp.recruiters.base import money

    campaign = _campaign(_site(study), yes)
    if give_up is not None:
        campaign.give_up(give_up)
    campaign.reconcile()
    for entry in campaign.ledger.entries():
        why = f"  ({entry.note})" if entry.state == "failed" else ""
        cost = money(entry.cost_cents)
        click.echo(f"{entry.number:>5}  {entry.state:<7}  {cost:>10}  {entry.key}{why}")
    click.echo(f"Committed on {campaign.platform.name}: {money(campaign.ledger.committed())}.")
