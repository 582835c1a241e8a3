"""The Python package, against real programs on the CPU device."""

import gc

import hone
from sandbox import CONV, DENSE, MODEL, wait_until
from support import ClientSandbox, break_record

try:
    import numpy as np
except ImportError:
    np = None


class Launching(ClientSandbox):
    def setUp(self):
        if np is None:
            self.skip("launching from Python needs NumPy")
        super().setUp()
        self.database.parent.mkdir(parents=True)
        self.database.touch()
        self.client = hone.Client(database=self.database)

    def test_a_tuned_kernel_from_a_file_matches_numpy_and_keeps_its_constants_alive(self):
        self.assertFalse(self.client.query(DENSE, device="cpu"))
        best = self.tune(DENSE)["tasks"][0]["best"]
        answer = self.client.query(DENSE, device="cpu")
        self.assertEqual(
            (answer.record, answer.config, answer.latency_us, answer.toolchain, answer.error),
            tuple(best[key] for key in ("record", "config", "latency_us", "toolchain", "error")),
        )
        self.assertEqual((answer.deterministic, answer.stale, answer.pinned), (True, False, False))
        self.assertEqual(answer.parameters["weights"].shape, (1, 48, 40))
        self.assertEqual(self.client.fetch(answer.record).recipe, answer.recipe)

        random = np.random.default_rng(1)
        x, w, b = (random.random(shape, np.float32) for shape in ((24, 40), (48, 40), 48))
        layer = answer.load().pack(weights=w.copy(), bias=b.copy())
        del answer, self.client
        gc.collect()
        self.litter = [np.full(48, np.nan, np.float32) for _ in range(20)]
        y = np.empty((24, 48), np.float32)
        layer.launch(input=x, output=y)
        np.testing.assert_allclose(y, x @ w.T + b, rtol=1e-5)

    def test_attention_reads_slices_of_one_projection_and_matches_numpy(self):
        strides = " ".join(f"{operand}_strides=360,8,72" for operand in "qkv")
        workload = f"attention batch=2 heads=3 q=5 k=5 d=8 mask=padding {strides}"
        layer = self.client.query(workload, device="cpu", allow_fallback=True).load().pack()
        random = np.random.default_rng(2)
        q, k, v = np.split(random.standard_normal((2, 5, 9, 8), np.float32), 3, axis=2)
        mask = np.zeros((2, 1, 1, 5), np.float32)
        mask[1, ..., 3:] = np.finfo(np.float32).min
        y = np.empty((2, 3, 5, 8), np.float32)
        layer.launch(query=q, key=k, value=v, mask=mask, output=y)
        weights = np.exp(np.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(8) + mask)
        weights /= weights.sum(-1, keepdims=True)
        np.testing.assert_allclose(y, np.einsum("bhqk,bkhd->bhqd", weights, v), atol=1e-5)
        with self.assertRaisesRegex(hone.BadInputError, "bias is no argument"):
            layer.launch(query=q, key=k, value=v, mask=mask, output=y, bias=mask)

    def test_a_wrong_tensor_is_refused_by_its_name(self):
        workload = "dense m=4 n=4 k=6 weights=variable"
        answer = self.client.query(workload, device="cpu", allow_fallback=True)
        self.assertEqual((answer.unmeasured, answer.latency_us, answer.record), (True, None, None))
        layer = answer.load().pack()
        x, y = np.ones((4, 6), np.float32), np.zeros((4, 4), np.float32)
        frozen = y.copy()
        frozen.flags.writeable = False
        repeated = np.lib.stride_tricks.as_strided(x, (4, 6), (0, 0))
        for wrong, words in (
            ({"input": x.astype(np.float64)}, "input has type f64"),
            ({"weights": x.astype(np.float16)}, "weights has type f16"),
            ({"input": x.T}, "input has shape"),
            ({"input": np.asfortranarray(x)}, "input must have strides"),
            ({"weights": repeated}, "weights must have strides"),
            ({"input": x.reshape(1, 1, 1, 4, 6)}, "input has 5 axes"),
            ({"input": x.tolist()}, "input is a list"),
            ({"output": frozen}, "output .*read.?only"),
            ({"outputs": y}, "outputs is no argument"),
        ):
            with self.subTest(words), self.assertRaisesRegex(hone.BadInputError, words):
                layer.launch(**({"input": x, "weights": x, "output": y} | wrong))
        self.assertFalse(y.any())
        layer.launch(input=x, weights=x, output=y)
        self.assertTrue((y == 6).all())


class Serving(ClientSandbox):
    def setUp(self):
        super().setUp()
        self.start_server(address=f"unix:{self.home}/socket")
        self.client = hone.Client(self.address)

    def test_a_model_is_submitted_watched_and_cancelled(self):
        job = self.client.submit(MODEL, batch=2, precision="fp32")
        first = next(job.watch())
        self.assertEqual((first.state, len(first.tasks)), ("queued", 12))
        self.assertIn("n=2 ", first.tasks[0].workload)
        job.cancel()
        with self.assertRaisesRegex(hone.HoneError, "cancelled"):
            job.wait()
        with self.assertRaisesRegex(hone.BadInputError, "tuner"):
            self.client.submit(workloads=DENSE, tuner="psychic")
        with self.assertRaises(hone.NotFoundError):
            self.client.job(99).status()
        with self.assertRaisesRegex(hone.BadInputError, "colour"):
            self.client.query("dense m=1 n=1 k=1 colour=red")

    def test_a_request_past_the_limit_is_refused_for_good_and_told_the_limit(self):
        with self.assertRaisesRegex(hone.BadInputError, "limit of 64 MiB"):
            self.client.submit(workloads=["x" * (1 << 20)] * 65)
        self.assertEqual(self.client.devices(), [])

    def test_a_miss_queues_one_job_however_often_it_is_asked(self):
        options = {"device": "cpu", "tune_on_miss": True, "allow_fallback": True}
        tiny = "dense m=1 n=1 k=8"
        answers = self.client.query_all([tiny, "dense k=8 n=1 m=1"], **options)
        answers.append(self.client.query(tiny, **options))
        self.assertEqual([(each.unmeasured, each.job) for each in answers], [(True, 1)] * 3)
        self.start_worker()
        tuned = self.client.job(1).wait().tasks[0]
        answer = self.client.query(tiny, **options)
        self.assertEqual((answer.record, answer.job), (tuned.record, None))
        self.assertEqual([device.name for device in self.client.devices()], [answer.device])

    def test_a_miss_that_tuning_cannot_cure_queues_no_more_jobs(self):
        self.start_worker()
        half = f"{DENSE} precision=fp16"
        for _ in range(2):
            self.assertEqual(self.client.query(half, device="cpu", tune_on_miss=True).job, 1)
            self.assertRaises(hone.HoneError, self.client.job(1).wait)
        for device in ("h1000", "sm_86"):
            self.assertIsNone(self.client.query(half, device=device, tune_on_miss=True).job)
        self.assertRaises(hone.BadInputError, self.client.report_failure, None)

    def test_a_reported_record_is_dropped_only_if_it_fails_again(self):
        worker = self.start_worker()
        self.client.submit(workloads=DENSE, trials=3).wait()
        self.client.submit(workloads=CONV, trials=1).wait()
        worker.terminate()
        self.finish(worker)
        self.server.terminate()
        self.finish(self.server)
        from_file = hone.Client(database=self.database)
        broken, sound = from_file.query_all([DENSE, CONV], device="cpu")
        break_record(self.database, broken)
        broken = from_file.query(DENSE, device="cpu")

        self.start_server(address=self.address)
        client = hone.Client(self.address)
        with self.assertRaisesRegex(hone.HoneError, "absent") as failure:
            from_file.query(DENSE, device="cpu").load()
        self.assertEqual(failure.exception.__class__, hone.HoneError)
        self.start_worker()
        wait_until(lambda: self.ask("workers", "--server", self.address)["workers"], "it joins")
        client.report_failure(sound.record, "it gave me a funny look")
        client.report_failure(broken.record, str(failure.exception))
        wait_until(lambda: not client.fetch(broken.record), "it is invalid")
        self.assertIn("absent", client.fetch(broken.record).message)
        self.assertEqual(client.query(CONV, device="cpu").record, sound.record)

        client.submit(workloads=DENSE, trials=5, retune=True).wait()
        following = client.query(DENSE, device="cpu")
        # A retune may build the same config anew, which gives a sound kernel of another hash.
        self.assertNotEqual(following.record, broken.record)
        self.assertNotEqual(following.artifact_hash, broken.artifact_hash)
        self.assertFalse(client.fetch(broken.record))
        following.load()


class Access(ClientSandbox):
    def test_only_a_submitter_may_queue_tuning_and_only_an_admin_may_revoke(self):
        access = self.home / "access"
        self.tunectl("access", "init", "secrets", "--host", "127.0.0.1", "-o", access)
        self.start_server("--access", "secrets")

        def client(role):
            token = (access / f"{role}.token").read_text()
            return hone.Client(self.address, token=token, ca_file=access / "ca.pem")

        self.assertFalse(client("reader").query(DENSE, device="cpu"))
        for role in ("reader", "worker"):
            with self.assertRaisesRegex(hone.BadInputError, "submitter"):
                client(role).query(DENSE, device="cpu", tune_on_miss=True)
        self.assertEqual(client("submitter").query(DENSE, device="cpu", tune_on_miss=True).job, 1)
        self.environment["HONE_CA_FILE"] = str(access / "ca.pem")
        for role, code in (("submitter", 2), ("admin", 3)):
            self.environment["HONE_TOKEN_FILE"] = str(access / f"{role}.token")
            self.tunectl("revoke", 1, "--server", self.address, code=code)
