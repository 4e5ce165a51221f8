"""Firefox and WebKit, driven through WebDriver."""

import glob
import os
import subprocess
from contextlib import contextmanager

from selenium import webdriver

from tests.support.services import find_program


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = find_program("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # it can reach addresses only
    options.set_preference("dom.w3c_touch_events.enabled", 1)
    service = webdriver.FirefoxService(find_program("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def webkit():
    program, options = find_program("WebKitWebDriver"), webdriver.WebKitGTKOptions()
    options.binary_location = max(glob.glob("/usr/lib/*/webkit2gtk-4.*/MiniBrowser"))
    options.add_argument("--automation")
    with _screen() as display:
        service = webdriver.WebKitGTKService(program, env=os.environ | {"DISPLAY": display})
        with webdriver.WebKitGTK(options, service) as driver:
            yield driver


@contextmanager
def _screen():
    command = [find_program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()
