"""The README's commands, as a new user with no GPU would type them."""

import json
import re
import shlex

from sandbox import BIN, ROOT, Sandbox

FENCED = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / "README.md").read_text())
# Those that name a language are for the wheel, which has tests of its own.
BLOCKS = [text for language, text in FENCED if not language]
# The script knows only build/, and would make it if the tests ran from another folder.
TUNECTL = ROOT / "scripts/tunectl" if (ROOT / "build/bin").resolve() == BIN else "tunectl"


class Readme(Sandbox):
    def setUp(self):
        super().setUp()
        (self.home / "examples").symlink_to(ROOT / "examples")

    def test_its_commands_succeed_in_order(self):
        printed = {}
        lines = "".join(block for block in BLOCKS if not block.startswith("$ ")).splitlines()
        for program, *arguments in (shlex.split(line, comments=True) for line in lines if line):
            if program == "scripts/test":  # It is what runs this.
                continue
            self.assertEqual(program, "scripts/tunectl")
            printed.setdefault(arguments[0], self.finish(self.start(TUNECTL, *arguments)).stdout)
        tasks = json.loads(printed["best"])["tasks"]
        self.assertEqual(len(tasks), 12)
        for task in tasks:
            for command in ("submit", "tasks"):
                self.assertIn(f"{task['best']['latency_us']:.2f}", printed[command])
        self.assertIn(f"Best: trial {tasks[6]['best']['record']}", printed["explain"])
        self.assertIn(tasks[6]["nodes"][0], (self.home / "job.html").read_text())

    def test_the_output_that_it_shows_has_the_layers_and_columns_of_today(self):
        shown = next(block for block in BLOCKS if block.startswith("$ ")).splitlines()
        _, _, command, *source = shlex.split(shown[0])
        self.assertEqual(command, "submit")
        # With no GPU nothing is tuned, so only the task, its nodes and its shape can be compared.
        today = self.tunectl("best", *source, code=3).stdout.split("\n\n")[1].splitlines()
        self.assertEqual(shown[1].split(), [*today[0].split(), "Trials"])
        for ours, theirs in zip(today[1:], shown[2 : shown.index("")], strict=True):
            self.assertEqual(*(re.split(r"\s\s+", row.strip())[:3] for row in (ours, theirs)))

    def test_every_link_in_the_manual_leads_to_a_file(self):
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
            for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text()):
                with self.subTest(page=page.name, target=target):
                    self.assertTrue((page.parent / target).exists())
