from tests.support.services import find_program

PASSWORD = "a long enough phrase"
JUMP_NIGHTS = (-45, -30, -12)  # of the project `long`

# Chromium's own background requests are switched off, and it can reach no other host.
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium():
    return find_program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=QUIET)


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
