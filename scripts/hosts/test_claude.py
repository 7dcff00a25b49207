"""Claude Code after `ts setup`."""

import json
import re
import shutil
from pathlib import Path

from drivers import drive
from mock_model import Result, Step, Subagent
from permissions import WITHOUT_TS, permission_row
from project import (
    A_PASS,
    PYTEST,
    VERDICT,
    ShorteningTest,
    add_failing_tests,
    pointer,
    search_original,
)
from protocols import Call
from sandbox import Sandbox

SETTINGS = "~/.claude/settings.json"
DEFAULT_MODE = ["--permission-mode", "default"]


def bash(command: str, **options: object) -> Call:
    return Call("Bash", {"command": command, **options})


def read_original(seen: list[Result]) -> Call:
    return Call("Read", {"file_path": pointer(seen[0]), "offset": 300, "limit": 50})


class Claude(ShorteningTest):
    def box(self, mode: str = "auto", shell: str = "/bin/bash") -> Sandbox:
        box = self.enterContext(Sandbox("claude", shell))
        add_failing_tests(box)
        box.set_up_ts("--mode", mode)
        return box

    def box_without_mod(self, shell: str = "/bin/bash") -> Sandbox:
        box = self.box(shell=shell)
        shutil.rmtree(box.path("~/.claude/skills/ts"))
        return box

    def check_failing_run(self, box: Sandbox) -> None:
        """With -p a prompt is a refusal, so both reads of the original needed none."""
        box.update_json(SETTINGS, {"permissions": {"allow": ["Bash(pytest:*)"]}})
        steps: list[Step] = [
            PYTEST,
            read_original,
            lambda seen: search_original(seen[0]),
        ]
        run = drive(box, steps, DEFAULT_MODE)
        failed, read, searched = run.results
        self.assert_shortened(failed)
        self.assertTrue(failed.is_error and failed.text.startswith("Exit code 1\n"))
        self.assertIn(A_PASS, read.text)
        self.assertIn(A_PASS, searched.text)
        self.assertEqual(json.loads(run.stdout)["permission_denials"], [])

    def test_failing_run_in_auto_mode(self) -> None:
        self.check_failing_run(self.box())

    def test_failing_run_in_rewrite_mode(self) -> None:
        self.check_failing_run(self.box("rewrite"))

    def test_failing_run_in_zsh(self) -> None:
        self.check_failing_run(self.box(shell="/usr/bin/zsh"))

    def test_two_subagents_run_one_line_at_once(self) -> None:
        steps = [f"{PYTEST} # {n}" for n in range(6)]
        pair = Subagent(steps, twin=Subagent(steps))
        box = self.box()
        box.write("~/.config/token-saver/config.toml", "delta = false\n")
        results = [r for agent in drive(box, [pair, pair]).subagents for r in agent]
        self.assertEqual(len(results), 12)
        for result in results:
            self.assert_shortened(result)
        self.assertIn("12 of the last 12 calls reached ts", box.run("ts doctor").stdout)

    def test_a_lower_limit_on_output_is_kept(self) -> None:
        box = self.box()
        box.update_json(SETTINGS, {"bashOutputMaxChars": 4000})
        prose = "shuf -n 3000 -r -e red blue green tall wide old | paste -d' ' - - - - - - - -"
        box.write("noisy", f"#!/bin/sh\n{prose}\necho error: no quota\nexit $1\n", True)
        for result in drive(box, ["./noisy 1", "./noisy 0"]).results:
            self.assertRegex(result.text, r"error: no quota\n\[ts\] .*\.txt$")
            self.assertNotIn("truncated", result.text)

    def test_another_hooks_lines_run_once(self) -> None:
        lines = "echo x >> ~/count; export PATH=/opt/mine:$PATH; mine() { echo own; }"
        hook = {"type": "command", "command": f"echo '{lines}' >> $CLAUDE_ENV_FILE"}
        for shell in ("/bin/bash", "/usr/bin/zsh"):
            with self.subTest(shell), Sandbox("claude", shell) as box:
                box.update_json(
                    SETTINGS, {"hooks": {"SessionStart": [{"hooks": [hook]}]}}
                )
                add_failing_tests(box)
                box.set_up_ts()
                steps = ["mine; echo ${PATH%%:*}; wc -l < ~/count", PYTEST]
                state, failed = drive(box, steps).results
                self.assertEqual(state.text.split(), ["own", "/opt/mine", "1"])
                self.assert_shortened(failed)

    def test_doctor_counts_the_calls_that_a_shell_did_not_hand_over(self) -> None:
        box = self.box_without_mod()
        settings = json.loads(box.path(SETTINGS).read_text())
        hook = settings["hooks"]["SessionStart"][0]["hooks"][0]
        installed = hook["command"]
        hook["command"] = "true"
        box.update_json(SETTINGS, settings)
        drive(box, [PYTEST, "echo one"])
        hook["command"] = installed
        box.update_json(SETTINGS, settings)
        drive(box, ["echo two"])
        doctor = box.run("ts doctor", check=False)
        self.assertIn("2 of the last 3 calls never reached ts", doctor.stdout)
        self.assertEqual(doctor.returncode, 1)

    def test_audit_lists_the_files_that_the_host_sends(self) -> None:
        box = self.box()
        words = {
            "AGENTS.md": "walrus",
            ".claude/commands/ship.md": "narwhal",
            "CLAUDE.md": "beluga",
        }
        for name, word in words.items():
            box.write(name, f"Think of a {word}.\n")
            sent = json.dumps(drive(box, ["true"]).requests[-1])
            listed = box.run("ts audit --host claude --format json").stdout
            for file, its_word in words.items():
                self.assertEqual(file in listed, its_word in sent, (name, file))

    def test_permissions_in_auto_mode(self) -> None:
        self.check_permissions("auto")

    def test_permissions_in_rewrite_mode(self) -> None:
        self.check_permissions("rewrite")

    def check_permissions(self, ts_mode: str) -> None:
        box = self.box(ts_mode)
        for mode, expected in WITHOUT_TS.items():
            with self.subTest(mode):
                self.assertEqual(permission_row(box, mode), expected)
        fired = box.path("~/.local/state/token-saver/fired/claude/PreToolUse")
        self.assertTrue(fired.exists())

    def test_shell_state_and_exit_1_are_as_without_ts(self) -> None:
        steps = [
            "cd web && git status --short",
            "basename $PWD; greet; hi",
            "grep zzz a.txt",
            "diff /dev/null long.txt",
            "echo out; echo err >&2; exit 3",
            "exec > notes.txt; seq 3",
            "cat notes.txt",
        ]
        for shell in ("/bin/bash", "/usr/bin/zsh"):
            with self.subTest(shell), Sandbox("claude", shell) as box:
                for profile in ("~/.bashrc", "~/.zshrc"):
                    box.write(profile, "greet() { echo hello; }\nalias hi='echo you'\n")
                box.write("web/a.txt", "alpha\n")
                box.write("web/long.txt", "".join(f"line {n}\n" for n in range(1500)))
                without = [(r.text, r.is_error) for r in drive(box, steps).results]
                box.set_up_ts()
                with_ts = [(r.text, r.is_error) for r in drive(box, steps).results]
                self.assertEqual(with_ts, without)
                self.assertEqual(with_ts[1], ("web\nhello\nyou", False))

    def test_a_search_of_processes_does_not_find_its_own_line(self) -> None:
        steps = ["pgrep -f nobody_runs_this; echo $?", "pkill -f nor_this; echo $?"]
        for shell in ("/bin/bash", "/usr/bin/zsh"):
            with self.subTest(shell):
                box = self.box_without_mod(shell)
                results = drive(box, steps).results
                self.assertEqual([it.text for it in results], ["1", "1"])
                self.assertIn("2 that name pgrep", box.run("ts doctor").stdout)

    def test_a_subagent_is_not_referred_to_what_only_its_parent_saw(self) -> None:
        steps: list[Step] = [PYTEST, Subagent([PYTEST]), "touch edited", PYTEST]
        first, subagent, _, again = drive(self.box(), steps).results
        self.assert_shortened(first)
        self.assert_shortened(subagent.inner[0])
        self.assertIn(VERDICT, again.text)
        self.assertLess(len(again.text), len(first.text))

    def test_in_the_sandbox(self) -> None:
        box = self.box()
        sandbox = {"enabled": True, "failIfUnavailable": True}
        box.update_json(
            SETTINGS, {"sandbox": sandbox, "permissions": {"allow": ["Bash"]}}
        )
        steps: list[Step] = [PYTEST, read_original, "sh -c 'touch ~/outside'"]
        failed, read, refused = drive(box, steps, DEFAULT_MODE).results
        self.assert_shortened(failed)
        self.assertIn(A_PASS, read.text)
        self.assertIn("Read-only file system", refused.text)
        total = json.loads(box.run("ts stats --format json").stdout)["total"]
        self.assertEqual((total["runs"], total["read_backs"]), (2, 1))

    def test_timed_out_and_background_calls_stay_raw(self) -> None:
        def output_file(result: Result) -> Path:
            found = re.search(r"/\S+\.output", result.text)
            assert found, result.text
            return Path(found[0])

        box = self.box()
        box.write(
            box.bin / "cargo", "#!/bin/sh\nseq -f 'test case_%g ... ok' 200\n", True
        )
        waits = "cargo test; until [ -e go ]; do sleep 0.1; done; touch ended"
        steps: list[Step] = [
            bash(waits, timeout=3000),
            bash("cargo test; touch finished", run_in_background=True),
            "touch go; until [ -e ended -a -e finished ]; do sleep 0.1; done; sleep 1",
            lambda seen: f"grep -c 'case_.* ok' {output_file(seen[0])}",
            lambda seen: f"grep -c 'case_.* ok' {output_file(seen[1])}",
            "cargo test",
        ]
        timed_out, _, _, first, second, awaited = drive(box, steps).results
        self.assertIn("case_117 ... ok", timed_out.text)
        self.assertEqual([first.text[:3], second.text[:3]], ["200", "200"])
        self.assertNotIn("case_117", awaited.text)

    def test_grep_and_glob(self) -> None:
        box = self.box()
        for n in range(60):
            text = "".join(f"alpha = {n} + {line}\n" for line in range(3))
            box.write(f"services/billing/src/invoices/part_{n}.py", text)
        steps = [
            Call("Grep", {"pattern": "alpha", "output_mode": "content"}),
            Call("Glob", {"pattern": "services/**/*.py"}),
            Call("Grep", {"pattern": "alpha"}),
        ]
        for result in drive(
            box, steps, [*DEFAULT_MODE, "--tools", "Grep,Glob"]
        ).results:
            self.assertIn("[ts] ", result.text)
            self.assertIn("services/billing/src/invoices", result.text)
            for n in range(60):
                self.assertIn(f"part_{n}.py", result.text)
