"""Retakes web.jpg: the web page on the demo field. Needs Chromium on PATH."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def take_picture(link: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 810})
        page.set_default_timeout(120_000)
        page.goto(link)
        page.get_by_role("button", name="Try the demo field").click()
        page.locator(".photo-card table").nth(6).wait_for()
        page.get_by_role("link", name="demo-orthomosaic.tif").click()
        page.get_by_text("Finding plants").wait_for(state="detached")
        page.wait_for_timeout(2000)  # for the tiles to load and fade in
        page.screenshot(path=Path(__file__).with_suffix(".jpg"), quality=82)


with TemporaryDirectory() as folder:
    command = [sys.executable, "-m", "weedscout", "serve", f"{folder}/demo-field", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            take_picture(next(line for line in server.stdout if "http" in line).split()[-1])
        finally:
            server.terminate()
