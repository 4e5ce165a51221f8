from tests.support.services import find_program

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def launch(playwright):
    """The system's Chromium, with its own background requests switched off."""
    program = find_program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=program, args=_QUIET)
