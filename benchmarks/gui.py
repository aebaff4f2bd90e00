"""Time the page's start, and a run on the page against the same run as a command.

    python benchmarks/gui.py T1 [--repeats N]

The page is up when its form is shown, counted from starting `grisea gui`, with the browser open.
A run lasts from the click until the labels are drawn. It needs Playwright, and chromium on PATH.
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

GRISEA = Path(sys.executable).with_name("grisea")
CHOOSING_SECONDS = 3  # in which a person looks at the scan, and the page loads the library
DRAWN = """new Promise((done) => new MutationObserver(
    () => requestAnimationFrame(() => requestAnimationFrame(done))
).observe(document.querySelector("#measures"), {childList: true}))"""


def on_page(page, scan):
    start = time.perf_counter()
    words = [GRISEA, "gui", scan, "--no-browser"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_selector("#run")
            up = time.perf_counter() - start
            page.wait_for_selector("#panes canvas")
            shown = time.perf_counter() - start
            page.select_option("#role-0", "t1")
            time.sleep(CHOOSING_SECONDS)
            start = time.perf_counter()
            page.click("#run")
            page.evaluate(DRAWN)
            return up, shown, time.perf_counter() - start
        finally:
            page.goto("about:blank")
            server.terminate()


def as_command(scan):
    with TemporaryDirectory() as output:
        start = time.perf_counter()
        subprocess.run(
            [GRISEA, "tissue", "--t1", scan, "-o", output], check=True, capture_output=True
        )
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("t1", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    as_command(options.t1)  # which compiles the kernels
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(0)
        times = [
            (*on_page(page, options.t1), as_command(options.t1)) for _ in range(options.repeats)
        ]
    names = "The page is up", "The scan is shown", "A run on the page", "The same as a command"
    print("| Work | Median |\n|---|---|")
    for name, seconds in zip(names, zip(*times, strict=True), strict=True):
        print(f"| {name} | {median(seconds):.2f} s |")


if __name__ == "__main__":
    main()
