"""Kills workers, runners and the server, and cuts connections, while jobs run.

HONE_CHAOS_FAULTS=200 gives the long form, and HONE_CHAOS_SEED another order of faults.
"""

import collections
import contextlib
import json
import os
import random
import re
import signal
import sqlite3
import sys
import time

from daemons import Daemons
from relay import Relay
from sandbox import wait_until

FAULTS = int(os.environ.get("HONE_CHAOS_FAULTS", "12"))
SEED = int(os.environ.get("HONE_CHAOS_SEED", "1"))
# Kernels that are two vectors wide skip half their terms: they are the fastest, and wrong.
BAD_COMPILER = """#!/bin/sh
for word; do
  case $word in
    *.cpp) sed -i 's|c < C; ++c,|c < C / (TILE_VECTORS == 2 ? 2 : 1); ++c,|' "$word" ;;
  esac
done
exec c++ "$@"
"""
ACKNOWLEDGED = re.compile(r"the server stored a result of lease \d+: (\S+) us")
RESULTS = """
    SELECT latency_us, spread, task, config FROM trials WHERE outcome = 'ok' UNION ALL
    SELECT latency_us, spread, task, trial FROM final_entries WHERE outcome = 'ok'
"""


class Chaos(Daemons):
    def setUp(self):
        super().setUp()
        self.use_compiler(BAD_COMPILER)
        self.dice = random.Random(SEED)
        self.server = self.start_server("--worker-expiry", 2)
        self.relay = self.enterContext(Relay(self.address))
        self.workers = [self.new_worker(), self.new_worker()]
        self.workloads = self.home / "workloads.txt"
        self.workloads.touch()
        self.served = []

    def new_worker(self):
        logging = ("--log-level", "debug", "--log-format", "json")
        return self.start_worker("--server", self.relay.address, "--compilers", 1, *logging)

    def kill_worker(self):
        index = self.dice.randrange(len(self.workers))
        self.workers[index].kill()
        self.assertEqual(self.workers[index].wait(), -signal.SIGKILL, self.logs("hone-worker"))
        self.workers[index] = self.new_worker()

    def kill_runner(self):
        def runners():
            return [pid for pid, name in self.living_processes().items() if name == "hone-runner"]

        choice = self.dice.random()
        living = wait_until(lambda: self.keep_jobs_running() or runners(), "a runner starts")
        with contextlib.suppress(ProcessLookupError):
            os.kill(living[int(choice * len(living))], signal.SIGKILL)

    def kill_server(self):
        self.server.kill()
        self.assertEqual(self.server.wait(), -signal.SIGKILL, self.logs("hone-server"))
        self.server = self.start_server("--worker-expiry", 2, listen=self.address)

    def cut_connections(self):
        """Replies are lost first, so reports that were stored are sent again."""
        self.relay.cut(after_losing_replies_s=self.dice.uniform(0.1, 0.6))

    def unfinished_jobs(self):
        return [job for job in self.ask("jobs")["jobs"] if job["state"] in ("queued", "running")]

    def keep_jobs_running(self):
        for _ in range(2 - len(self.unfinished_jobs())):
            known = self.workloads.read_text().splitlines()
            workload = f"dense m={8 + len(known)} n=64 k=96"
            self.tunectl("submit", "--workload", workload, "--trials", 6, "--detach")
            self.workloads.write_text("\n".join([*known, workload]))

    def note_what_is_served(self):
        tasks = self.ask("tasks", self.workloads, "--device", "cpu")["tasks"]
        self.served += [task["best"] for task in tasks if "best" in task]

    def acknowledged(self):
        messages = (json.loads(line)["message"] for line in self.logs("hone-worker").splitlines())
        times = (float(found[1]) for text in messages if (found := ACKNOWLEDGED.match(text)))
        return collections.Counter(latency for latency in times if latency > 0)

    def wreak_havoc(self):
        kinds = [self.kill_worker, self.kill_runner, self.kill_server, self.cut_connections]
        faults = (kinds * FAULTS)[:FAULTS]
        self.dice.shuffle(faults)
        for fault in faults:
            self.keep_jobs_running()
            # Half of the faults strike a service that is at work, and half one that is recovering.
            if self.dice.random() < 0.5:
                before = self.acknowledged()
                wait_until(
                    lambda seen=before: self.keep_jobs_running() or self.acknowledged() != seen,
                    "a result is stored",
                )
            time.sleep(self.dice.uniform(0, 0.3))
            fault()
            self.note_what_is_served()

    def test_nothing_is_lost_doubled_or_wrongly_served(self):
        self.wreak_havoc()
        wait_until(lambda: not self.unfinished_jobs(), "every job has ended")
        self.note_what_is_served()
        jobs = self.ask("jobs")["jobs"]
        for process in (*self.workers, self.server):
            process.terminate()
            self.finish(process)

        self.assertEqual(len(jobs), len(self.workloads.read_text().splitlines()))
        failed = [job for job in jobs if job["state"] != "done"]
        for job in failed:  # Work that three faults in a row have hit is set aside.
            self.assertIn("no worker could run", job["message"])
        self.assertLess(len(failed), len(jobs) / 2)

        database = self.enterContext(contextlib.closing(sqlite3.connect(self.database)))
        self.assertEqual(database.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
        self.tunectl("db", "check", "--db", self.database)
        results = database.execute(RESULTS).fetchall()
        acknowledged = self.acknowledged()
        self.assertGreater(acknowledged.total(), FAULTS / 2)
        self.assertEqual(acknowledged - collections.Counter(row[0] for row in results), {})
        self.assertEqual(len(results), len(set(results)))

        failures = database.execute("SELECT outcome, config FROM trials WHERE outcome <> 'ok'")
        blamed = {(outcome, "tile_vectors=2" in config) for outcome, config in failures}
        self.assertEqual(blamed, {("wrong_result", True)})
        self.assertTrue(self.served)
        self.assertEqual([best for best in self.served if best["config"]["tile_vectors"] == 2], [])
        print(
            f"{FAULTS} faults, {len(jobs)} jobs ({len(failed)} set aside), {acknowledged.total()} "
            f"acknowledged results of {len(results)} stored, {len(self.served)} records served",
            file=sys.stderr,
        )
