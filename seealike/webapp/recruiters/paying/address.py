"""The address to give a platform, and whether it leads anywhere."""

import httpx

from seealike.errors import InputError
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
    require_open(site)
    return site.recruiter.link(entry)


def require_open(site: Site) -> None:
    """A platform must not send people to a study that would turn them away."""
    if site.state() != "open":
        raise InputError(f"The study is {site.state()}. Reopen it on the dashboard first.")
