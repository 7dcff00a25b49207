"""The mod takes the place of the hooks around a Bash call, and gives it back when it cannot."""

import json
import re
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from drivers import DRIVERS, Run, drive
from mock_model import MockModel, Step
from project import PYTEST, VERDICT, ShorteningTest, add_failing_tests
from protocols import Call
from sandbox import Sandbox

SETTINGS = "~/.claude/settings.json"
MOD = "~/.claude/skills/ts/hooks/register.js"
FLAGS = [
    *DRIVERS["claude"].flags,
    *("--output-format", "stream-json", "--verbose", "--include-hook-events"),
]
SECRET = "Zx81kQpL3vN7wTy2"
SHOWS_SECRET = "cat notes.log"
HELD = "$(pgrep -f 'hook-strea[m] claude$')"
"""The mod's own process. A box has process ids of its own, so there is no other."""
BASH_HOOKS = ["PreToolUse:Bash", "PostToolUseFailure:Bash"]


def hooks_started(run: Run) -> list[str]:
    """Each process that the host started for a tool's hook."""
    events = map(json.loads, run.stdout.splitlines())
    names = (it["hook_name"] for it in events if it.get("subtype") == "hook_started")
    return [name for name in names if "ToolUse" in name]


class ClaudeTakeOver(ShorteningTest):
    def box(self, package: str = "claude") -> Sandbox:
        box = self.enterContext(Sandbox(package))
        add_failing_tests(box)
        box.write("notes.log", f"DB_PASSWORD={SECRET}\n")
        box.write("~/.config/token-saver/config.toml", "delta = false\n")
        box.set_up_ts()
        return box

    def play(self, box: Sandbox, first: Sequence[Step] = ()) -> list[str]:
        """Sees that the whole job is done after `first`, and returns the hooks that ran."""
        run = drive(box, [*first, SHOWS_SECRET, PYTEST], FLAGS)
        small, failed = run.results[-2:]
        self.assertIn("DB_PASSWORD=[masked", small.text)
        self.assert_shortened(failed)
        self.assertTrue(failed.is_error and failed.text.startswith("Exit code 1\n"))
        return hooks_started(run)

    def assert_all_reached(self, box: Sandbox, calls: int) -> None:
        doctor = box.run("ts doctor").stdout
        self.assertIn(f"{calls} of the last {calls} calls reached ts", doctor)

    def test_only_other_tools_start_a_hook_and_no_file_changes(self) -> None:
        box = self.box()
        before = box.path(SETTINGS).read_text()
        read = Call("Read", {"file_path": str(box.path("test_money.py"))})
        hooks = self.play(box, [read])
        self.assertEqual(hooks, ["PreToolUse:Read", "PostToolUse:Read"])
        self.assert_all_reached(box, 2)
        self.assertEqual(box.path(SETTINGS).read_text(), before)

    def test_the_users_own_hooks_fire_and_can_refuse(self) -> None:
        box = self.box()
        hooks = json.loads(box.path(SETTINGS).read_text())["hooks"]
        for event in (
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "ConfigChange",
        ):
            line = f"echo {event} >> ~/fired; ! grep -q 'touch forbidden' || exit 2"
            own = {"hooks": [{"type": "command", "command": line}]}
            hooks.setdefault(event, []).append(own)
        box.update_json(SETTINGS, {"hooks": hooks})
        self.assertEqual(len(self.play(box, ["touch forbidden"])), 5)
        self.assertFalse(box.path("forbidden").exists())
        self.assertEqual(
            box.path("~/fired").read_text().split(),
            [*["PreToolUse"] * 2, "PostToolUse", "PreToolUse", "PostToolUseFailure"],
        )
        self.assert_all_reached(box, 2)

    def test_the_hooks_do_it_all_without_a_working_mod(self) -> None:
        def edit(box: Sandbox, old: str, new: str) -> None:
            source = box.path(MOD).read_text()
            self.assertIn(old, source)
            box.write(MOD, source.replace(old, new))

        off = {"enabledPlugins": {"ts@skills-dir": False}}
        managed = "claude-code/managed-settings.json"
        for fault in ("absent", "off", "syntax", "throws", "no stream", "managed"):
            with self.subTest(fault):
                box = self.box()
                match fault:
                    case "absent":
                        shutil.rmtree(box.path(MOD).parents[1])
                    case "off":
                        box.update_json(SETTINGS, off)
                    case "syntax":
                        edit(box, "export function", "export funct")
                    case "throws":
                        edit(box, ").transcriptPath", ").no.such")
                    case "no stream":
                        edit(box, '"hook-stream"', '"unknown"')
                    case "managed":
                        box.add_to_etc(managed, '{"env":{"A":"1"}}')
                self.assertEqual(self.play(box)[-2:], BASH_HOOKS)
                self.assert_all_reached(box, 2)

    def test_the_oldest_host_keeps_the_hooks_and_the_rest_of_the_mod(self) -> None:
        box = self.box("old-claude")
        self.assertEqual(self.play(box)[-2:], BASH_HOOKS)
        (shown,) = drive(box, [Call("mcp__ts__show", {"id": "1"})]).results
        self.assertIn("this project has no stored output", shown.text)

    def test_turning_hooks_off_in_mid_session_turns_it_off(self) -> None:
        box = self.box()
        box.write(".claude/settings.local.json", "{}")
        turn_off = """echo '{"disableAllHooks":true}' > .claude/settings.local.json"""
        run = drive(box, [turn_off, "sleep 5", SHOWS_SECRET], FLAGS)
        self.assertIn(SECRET, run.results[-1].text)

    def test_a_process_that_dies_hangs_or_is_upgraded_is_replaced(self) -> None:
        box = self.box()
        upgrade = f"cp {box.ts} ~/new; mv ~/new {box.ts}"
        note = f"echo {HELD} >> ~/ids"
        steps = [note]
        for fault in (f"kill -KILL {HELD}", f"kill -STOP {HELD}", upgrade):
            steps += [fault, note]
        self.assertEqual(self.play(box, steps), [])
        ids = box.path("~/ids").read_text().splitlines()
        self.assertEqual(len({it.split()[-1] for it in ids}), 4)

    def test_a_mod_that_changes_in_mid_session_leaves_no_gap(self) -> None:
        """The host reloads it when the turn ends, or before one of its tools runs."""
        reload: list[Step] = ["sleep 2", Call("mcp__ts__show", {"id": "1"}), "sleep 1"]
        removal = "rm -r ~/.claude/skills/ts"
        for change in (f"echo // >> {MOD}", f"echo '(' >> {MOD}", removal):
            with self.subTest(change):
                self.play(self.box(), [change, *reload])

    def test_a_success_that_was_not_handed_over_is_masked_and_shortened(self) -> None:
        box = self.box()
        hooks = json.loads(box.path(SETTINGS).read_text())["hooks"]
        del hooks["SessionStart"]
        box.update_json(SETTINGS, {"hooks": hooks})
        run = drive(box, [SHOWS_SECRET, f"{PYTEST} || true"], FLAGS)
        self.assertEqual(hooks_started(run), [])
        self.assertNotIn(SECRET, str(run.requests))
        self.assert_shortened(run.results[1])
        self.assertNotIn("persisted-output", run.results[1].text)

    def test_findings_and_the_checkpoint_come_with_commands(self) -> None:
        box = self.box()
        box.write("~/.config/token-saver/config.toml", "memory.offer_findings = true")
        for name in ("notes.log", "test_money.py"):
            box.run(["ts", "remember", f"Mind {name}", "--anchor", name])
        run = drive(box, [SHOWS_SECRET, f"{PYTEST} test_money.py"], FLAGS)
        self.assertEqual(hooks_started(run), [])
        for name in ("notes.log", "test_money.py"):
            self.assertEqual(str(run.requests[-1]).count(f"Mind {name}"), 1)
        failed = run.results[1]
        self.assertTrue(failed.is_error and failed.text.startswith("Exit code 1\n"))
        self.assertIn(VERDICT, failed.text)
        # The two results that the session already holds stand for these steps.
        resumed = drive(box, ["true"] * 2, [*FLAGS, "--continue"]).requests[-1]
        self.assertRegex(str(resumed), "Failing when last run.*test_splits_in_three")

    def test_a_call_is_counted_once_if_the_host_keeps_its_hooks(self) -> None:
        box = self.box()
        source = box.path(MOD).read_text()
        box.write(MOD, source.replace("{ ...read.value, hooks }", "read.value"))
        self.assertEqual(self.play(box)[-2:], BASH_HOOKS)
        self.assert_all_reached(box, 2)

    def test_in_the_terminal_with_a_command_of_the_users_own(self) -> None:
        box = self.box()
        box.write("own.log", "MY_PASSWORD=Qq81kQpL3vN7wTy9\n")
        box.update_json(SETTINGS, {"permissions": {"allow": ["Bash"]}})
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
        }
        box.update_json("~/.claude.json", answered)
        typist = Path(__file__).with_name("claude_typist.py").read_text()
        driver, log = DRIVERS["claude"], box.path("~/log")
        steps = [SHOWS_SECRET, PYTEST]
        with box.in_network(lambda: MockModel(steps, driver.shell)) as model:
            threading.Thread(target=model.serve_forever, daemon=True).start()
            _, env = driver.launch(box, model.url, "")
            env |= {"TERM": "xterm-256color", "TOKEN_SAVER_LOG": str(log)}
            prompts = ["!cat own.log", model.main.prompt]
            try:
                box.run(["python3", "-c", typist, *prompts], env=env)
            finally:
                model.shutdown()
        self.assertIn("Qq81kQpL3vN7wTy9", str(model.requests))
        self.assertNotIn(SECRET, str(model.requests))
        self.assert_shortened(model.main.results[1])
        processes = re.findall(r"(\d+) DEBUG .* sent \w+ToolUse", log.read_text())
        self.assertEqual(processes, processes[:1] * 4)
        self.assert_all_reached(box, 2)

    def test_a_command_in_the_users_own_prompt_is_left_alone(self) -> None:
        box = self.box()
        box.write(".claude/commands/look.md", f"Look: !`{SHOWS_SECRET}`\n")
        run = drive(box, [Call("Skill", {"skill": "look"})], FLAGS)
        self.assertIn(SECRET, str(run.requests[-1]))
