"""A server with TLS and tokens, set up as the manual says."""

import base64

from daemons import Daemons
from sandbox import DENSE, wait_until


class Access(Daemons):
    def setUp(self):
        super().setUp()
        self.tunectl("access", "init", "access", "--host", "hone.example.org", "-o", "handout")

    def log_in(self, role):
        self.environment["HONE_CA_FILE"] = "handout/ca.pem"
        self.environment["HONE_TOKEN_FILE"] = f"handout/{role}.token"

    def token(self, role):
        return (self.home / f"handout/{role}.token").read_text().strip()

    def test_a_job_runs_under_tokens_that_reach_no_log_and_none_of_the_servers_files(self):
        self.environment |= {"GRPC_TRACE": "all", "GRPC_VERBOSITY": "debug"}
        self.start_server("--access", "access", "--log-level", "debug")
        self.log_in("worker")
        self.start_worker("--log-level", "debug")
        self.log_in("submitter")
        self.finish(self.start_logged("tunectl", "jobs"))
        del self.environment["GRPC_TRACE"], self.environment["GRPC_VERBOSITY"]
        self.assertEqual(self.tune(DENSE)["state"], "done")
        self.log_in("reader")
        self.tunectl("best", "--workload", DENSE)
        self.assertIn("role submitter", self.tunectl("submit", "--workload", DENSE, code=2).stderr)
        self.finish(self.start_worker(), code=2)

        files = [*(self.home / "access").iterdir(), *self.database.parent.iterdir()]
        kept = self.logs().encode() + b"".join(file.read_bytes() for file in files)
        for role in ("reader", "submitter", "worker"):
            self.assertNotIn(self.token(role).encode(), kept)
        for secret in ("access/key.pem", "handout/admin.token"):
            self.assertEqual((self.home / secret).stat().st_mode & 0o077, 0)

    def test_a_worker_comes_back_over_tls_after_the_server_is_killed(self):
        server = self.start_server("--access", "access")
        self.log_in("worker")
        self.start_worker()
        wait_until(lambda: self.ask("workers")["workers"], "the worker joins")
        server.kill()
        server.wait()
        wait_until(lambda: "trying again" in self.logs("hone-worker"), "it misses the server")
        self.start_server("--access", "access", listen=self.address)
        self.log_in("submitter")
        self.assertEqual(self.tune(DENSE)["state"], "done")

    def test_the_http_port_needs_a_token_for_all_but_its_probe(self):
        self.start_server("--access", "access", "--http", "127.0.0.1:0")
        self.assertTrue(self.url.startswith("https://"))
        self.assertEqual(self.get("/healthz"), (200, "ok\n"))
        password = base64.b64encode(f"anyone:{self.token('reader')}".encode()).decode()
        for path in ("/", "/metrics", "/api/jobs"):
            self.assertEqual(self.get(path)[0], 401)
            self.assertEqual(self.get(path, "Bearer hone_0")[0], 401)
            self.assertEqual(self.get(path, f"Basic {password}")[0], 200)
        for role in ("reader", "submitter", "worker", "admin"):
            metrics = self.get("/metrics", f"Bearer {self.token(role)}")[1]
            self.assertIn("\nhone_access_refusals_total 6\n", metrics)

    def test_a_token_can_be_added_listed_and_revoked(self):
        token = self.tunectl("access", "add", "access", "ci", "--role", "reader").stdout
        self.tunectl("access", "add", "access", "ci", "--role", "admin", code=2)
        self.assertIn(
            {"name": "ci", "role": "reader"}, self.ask("access", "list", "access")["tokens"]
        )
        self.environment |= {"HONE_CA_FILE": "handout/ca.pem", "HONE_TOKEN": token}
        self.start_server("--access", "access")
        self.tunectl("jobs")
        self.tunectl("access", "revoke", "access", "ci")
        self.tunectl("access", "revoke", "access", "ci", code=3)
        wait_until(lambda: self.start("tunectl", "jobs").wait() == 2, "the token is refused")

    def test_a_worker_outlasts_a_damaged_list_of_tokens(self):
        self.start_server("--access", "access")
        self.log_in("admin")
        self.start_worker()
        wait_until(lambda: self.ask("workers")["workers"], "the worker joins")
        tokens = self.home / "access/tokens"
        sound = tokens.read_text()
        tokens.write_text(sound + "oops\n")
        wait_until(lambda: "cannot read its tokens" in self.logs("hone-worker"), "it notices")
        tokens.write_text(sound)
        wait_until(lambda: self.start("tunectl", "jobs").wait() == 0, "the list is read again")
        self.assertEqual(self.tune(DENSE)["state"], "done")

    def test_setting_up_twice_replaces_nothing(self):
        key = (self.home / "access/key.pem").read_text()
        self.tunectl("access", "init", "access", "-o", "second", code=2)
        self.tunectl("access", "init", "second", "-o", "handout", code=2)
        for folder, handout in (
            ("second", "second/"),
            ("second", "second/a"),
            ("second/a", "second"),
        ):
            self.tunectl("access", "init", folder, "-o", handout, code=2)
        self.assertEqual((self.home / "access/key.pem").read_text(), key)
        self.assertFalse((self.home / "second").exists())

    def test_a_caller_that_is_not_set_up_is_told_what_to_set(self):
        self.start_server("--access", "access")
        self.assertIn("HONE_CA_FILE", self.tunectl("jobs", code=1).stderr)
        self.environment["HONE_TOKEN"] = self.token("reader")
        self.assertIn("HONE_CA_FILE", self.tunectl("jobs", code=1).stderr)
        self.environment["HONE_TOKEN_FILE"] = self.token("reader")
        self.assertNotIn(self.token("reader"), self.tunectl("jobs", code=2).stderr)

    def test_a_login_does_not_hinder_a_local_job(self):
        self.log_in("reader")
        self.assertEqual(self.tune(DENSE)["state"], "done")

    def test_an_address_beyond_loopback_is_refused_without_tokens(self):
        for flag in ("--listen", "--http"):
            server = self.start("hone-server", "--db", self.database, flag, "0.0.0.0:0")
            self.assertIn("--access", self.finish(server, code=2).stderr)
        self.assertFalse(self.database.exists())
