from tests.support.services import find_program

# Chromium's own background requests are switched off.
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def chromium():
    return find_program("chromium", "chromium-browser", "google-chrome")


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium(), args=QUIET)
