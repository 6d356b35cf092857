"""What recruiting needs from the served study, and from the researcher's own files."""

import re
from pathlib import Path

import httpx

from seealike.errors import InputError
from seealike.tables.sheets import read_sheet
from seealike.webapp.study.site import Site, digest


def entry_address(site: Site) -> str:
    if site.recruiter.entry is None:
        raise InputError(
            "recruiting.address: give the address where participants reach the server, such as "
            '"https://lab.example".'
        )
    return site.recruiter.entry


def working_link(site: Site) -> str:
    """The link for the platform, once it is seen to lead to this study, on this database."""
    entry = entry_address(site)
    try:
        page = httpx.get(entry, timeout=20)
    except httpx.HTTPError as error:
        raise InputError(f"{entry} cannot be reached ({error}). Serve the study first.") from None
    if digest(site.secret)[:16] not in page.text:
        raise InputError(
            f"{entry} does not serve this study from this database. Run `seealike recruit` on the "
            "server, so that it sees who has finished and what has been paid."
        )
    if site.state() != "open":
        raise InputError(f"The study is {site.state()}. Reopen it on the dashboard first.")
    return site.recruiter.link(entry)


def read_bonuses(path: Path) -> dict[str, int]:
    """A sheet of `participant` and `cents`. A row of 0 gives no bonus."""
    sheet = read_sheet(path, ["participant", "cents"])
    problems = [
        f"{path}, row {row}: cents must be a whole number, such as 150 for 1.50 (found '{cents}')."
        for row, cents in sheet["cents"].items()
        if not re.fullmatch(r"[0-9]{1,9}", cents)
    ]
    repeated = sheet["participant"][sheet["participant"].str.lower().duplicated()]
    problems += [f"{path}, row {row}: {name} is named twice." for row, name in repeated.items()]
    if problems:
        raise InputError(*problems[:20])
    amounts = zip(sheet["participant"], map(int, sheet["cents"]), strict=True)
    return {name: cents for name, cents in amounts if cents}
