"""Times the dashboard's pages in Chromium, for a job with few trials and then with 100,000.

    /usr/bin/python3 bench/dashboard.py [--bin build/bin] [--trials 100000]

The job is real: yolov3-tiny on the CPU. Its trials are then copied with other times, and one copy
in ten is made a failure. A time runs from the start of navigation to the first frame after the
page is drawn, with nothing cached in the browser.
"""

import argparse
import contextlib
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import ROOT
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

LOADS = 7
TARGET_MS = 1000
AWAIT_CHARTS = """
const done = arguments[0];
const poll = () => document.querySelector('canvas')
    ? requestAnimationFrame(() => setTimeout(() => done(performance.now()))) : setTimeout(poll, 2);
poll();"""


def add_copies(database: Path, trials: int) -> None:
    changed = {
        "outcome": "iif(n % 10 = 0, 'wrong_result', 'ok')",
        "message": "iif(n % 10 = 0, 'output ' || n || ' is 0.5, and should be 0.25', '')",
        "latency_us": "iif(n % 10 = 0, NULL, latency_us * (0.5 + abs(random() % 9999) / 999.0))",
    }
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        columns = [row[1] for row in db.execute("PRAGMA table_info(trials)") if row[1] != "id"]
        (real,) = db.execute("SELECT count(*) FROM trials").fetchone()
        db.execute(
            "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) "
            f"INSERT INTO trials ({', '.join(columns)}) "
            f"SELECT {', '.join(changed.get(column, column) for column in columns)} "
            "FROM copies JOIN trials ON trials.id = 1 + n % ?",
            (trials - real, real),
        )


def load_ms(browser: webdriver.Chrome, url: str) -> float:
    browser.get("about:blank")
    browser.get(url)
    return float(browser.execute_async_script(AWAIT_CHARTS))


def time_pages(browser: webdriver.Chrome, programs: Path, database: Path) -> float:
    """Prints each page's times, and returns the median for the job's."""
    with contextlib.closing(sqlite3.connect(database)) as db:
        (trials,) = db.execute("SELECT count(*) FROM trials WHERE job = 1").fetchone()
    command = [str(programs / "hone-server"), "--db", str(database), "--log-level", "warn"]
    command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            server.stdout.readline()
            url = server.stdout.readline().split()[-1] + "/#job?job=1"
            job = [load_ms(browser, url) for _ in range(LOADS)]
            url = browser.find_element("css selector", "a[href^='#task']").get_attribute("href")
            task = [load_ms(browser, url) for _ in range(LOADS)]
        finally:
            server.terminate()
    for page, times in (("job", job), ("task", task)):
        median = statistics.median(times)
        print(f"{trials:>8} trials, {page:<4} page: median {median:.0f} ms, most {max(times):.0f}")
    return statistics.median(job)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--trials", type=int, default=100_000)
    flags = parser.parse_args()
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "no-proxy-server", "window-size=1440,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    service = Service(shutil.which("chromedriver"))
    with (
        tempfile.TemporaryDirectory() as folder,
        webdriver.Chrome(service=service, options=options) as browser,
    ):
        database = Path(folder) / "hone.db"
        submit = [flags.bin / "tunectl", "submit", ROOT / "examples/yolov3-tiny.onnx"]
        submit += ["--device", "cpu", "--trials", "2", "--db", database]
        subprocess.run(submit, check=True, stdout=subprocess.DEVNULL)
        time_pages(browser, flags.bin, database)
        add_copies(database, flags.trials)
        median_ms = time_pages(browser, flags.bin, database)
    print(f"{LOADS} loads each, on {os.cpu_count()} cores; load average {os.getloadavg()[0]:.1f}")
    return 0 if median_ms < TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())
