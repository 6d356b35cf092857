"""A participant in a real browser."""

import threading
import time
from contextlib import contextmanager
from pathlib import Path

from werkzeug.serving import make_server

from seealike.webapp.export import collect
from seealike.webapp.study.site import current_site
from tests.webapp.studies import served

VIRTUAL_SCREEN = Path(__file__).with_name("virtual_screen.js").read_text()
PATIENCE_MS = 90_000


class Participant:
    def __init__(self, app, address, page):
        self.app, self.address, self.page = app, address, page
        self.flashes = 0

    def press(self, name):
        self.until(
            f"[...document.querySelectorAll('main button')].some(b => b.innerText == {name!r})"
        )
        button = self.page.get_by_role("button", name=name, exact=True)
        button.click(force=True)  # Playwright's usual checks would wait for a virtual screen.

    def until(self, condition):
        """Polled from outside, as the page forbids evaluating text."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not (found := self.page.evaluate(condition)):
            assert time.monotonic() < deadline, f"{condition}\n{self.page.inner_text('body')}"
            self.page.wait_for_timeout(25)
        return found

    def reads(self, words):
        self.until(f"document.body.innerText.includes({words!r})")

    def arrive(self):
        self.page.goto(self.address)
        self.press("I agree to take part")

    def begin(self):
        self.arrive()
        self.press("Continue")
        self.press("Start")

    def reload(self):
        self.page.reload()
        self.flashes = 0

    def watch(self):
        """Wait out the next flash on a virtual screen. Give its class and its phases' frames."""
        self.flashes += 1
        image, blank, mask = self.until(f"""() => {{
            const starts = virtual.shown.flatMap(({{ what }}, at) => (what == "image" ? at : []));
            const start = starts[{self.flashes - 1}];
            return virtual.shown[start + 3] && virtual.shown.slice(start, start + 3);
        }}""")
        return round(image["truth"]), (image["frames"], blank["frames"], mask["frames"])

    def answer(self, key="f"):
        seen = self.watch()
        self.page.keyboard.press(key)
        return seen

    def stored(self):
        with self.app.app_context():
            return collect(current_site())

    def finish(self):
        self.reads("Thank you")
        return self.stored().answers


@contextmanager
def taking_part(browser, path, hertz=60, **device):
    """Serve a study to one participant. With `hertz=None` their screen is the browser's own."""
    with served(path) as app, browser.new_context(**device) as context:
        server = make_server("127.0.0.1", 0, app, threaded=True)
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        context.set_default_timeout(PATIENCE_MS)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        if hertz:
            page.add_init_script(f"{VIRTUAL_SCREEN}virtualScreen({hertz})")
        try:
            yield Participant(app, f"http://127.0.0.1:{server.port}/", page)
        finally:
            server.shutdown()
            thread.join()
        assert not errors
