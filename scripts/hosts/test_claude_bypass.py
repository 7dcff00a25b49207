"""After a turn's first call the mod shortens Bash with no hand-over, and the model reads the same."""

import json

from drivers import drive
from mock_model import Step, Subagent
from project import A_PASS, PYTEST, ShorteningTest, add_failing_tests, search_original
from protocols import Call
from sandbox import Sandbox

SETTINGS = "~/.claude/settings.json"
DEFAULT_MODE = ["--permission-mode", "default"]
HOW = "echo ${__ts_inner:+handed over}."
HANDED_OVER, BYPASSED = "handed over.", "."
SECRET = "Zx81kQpL3vN7wTy2"
NOISY = """#!/bin/sh
shuf -n 9000 -r -e red blue green tall wide old | paste -d' ' - - - - - - - -
sleep 0.3
echo "error: no quota for $2"
exit $1
"""


class ClaudeBypass(ShorteningTest):
    def box(self, shell: str = "/bin/bash") -> Sandbox:
        box = self.enterContext(Sandbox("claude", shell))
        add_failing_tests(box)
        box.write("noisy", NOISY, executable=True)
        box.write("~/.config/token-saver/config.toml", "delta = false\n")
        box.set_up_ts()
        return box

    def ways(self, box: Sandbox) -> list[str]:
        return [it.text for it in drive(box, [HOW] * 2).results]

    def test_a_long_failure_keeps_its_verdict_and_is_no_refusal(self) -> None:
        for shell in ("/bin/bash", "/usr/bin/zsh"):
            with self.subTest(shell):
                box = self.box(shell)
                box.update_json(SETTINGS, {"permissions": {"allow": ["Bash"]}})
                steps: list[Step] = [
                    *(HOW, HOW, PYTEST),
                    lambda seen: search_original(seen[2]),
                    HOW,
                ]
                run = drive(box, steps, DEFAULT_MODE)
                first, second, failed, searched, last = run.results
                ways = [first.text, second.text, last.text]
                self.assertEqual(ways, [HANDED_OVER, BYPASSED, BYPASSED])
                self.assert_shortened(failed)
                self.assertTrue(failed.is_error)
                self.assertTrue(failed.text.startswith("Exit code 1\n"), failed.text)
                self.assertIn(A_PASS, searched.text)
                self.assertEqual(json.loads(run.stdout)["permission_denials"], [])
                self.assertIn(
                    "5 of the last 5 calls reached", box.run("ts doctor").stdout
                )

    def test_the_end_is_shown_whatever_the_hosts_limit(self) -> None:
        for limit in (4000, 30_000, 100_000):
            with self.subTest(limit):
                box = self.box()
                box.update_json(SETTINGS, {"bashOutputMaxChars": limit})
                steps = [HOW, "./noisy 1 you", "./noisy 0 you", HOW]
                _, failed, passed, last = drive(box, steps).results
                for result in (failed, passed):
                    self.assertRegex(result.text, r"for you\n\[ts\] .*\.txt$")
                    self.assertNotIn("truncated", result.text)
                self.assertEqual(last.text, BYPASSED)

    def test_subagents_that_fail_at_once_each_get_their_own_output(self) -> None:
        names = ("one", "two")
        one, two = ([HOW, *[f"./noisy 1 {name}"] * 4] for name in names)
        pair = Subagent(one, twin=Subagent(two))
        run = drive(self.box(), [HOW, pair, pair])
        self.assertEqual(len(run.subagents), 2)
        for name, (way, *results) in zip(names, run.subagents, strict=True):
            self.assertEqual(way.text, BYPASSED)
            for result in results:
                self.assertIn(f"error: no quota for {name}", result.text)

    def test_a_secret_that_only_the_shell_has_is_masked_in_every_call(self) -> None:
        box = self.box("/usr/bin/zsh")
        with box.path("~/.zshenv").open("a") as file:
            file.write(f"export DEPLOY_TOKEN={SECRET}\n")
        box.write("deploy", '#!/bin/sh\necho "sent $DEPLOY_TOKEN"\n', executable=True)
        for result in drive(box, ["./deploy"] * 3).results:
            self.assertIn("sent [masked]", result.text)
        self.assertEqual(self.ways(box), [HANDED_OVER] * 2)

    def test_secrets_from_hooks_and_from_settings_that_change(self) -> None:
        box = self.box()
        line = f"echo export HOOK_TOKEN={SECRET} >> $CLAUDE_ENV_FILE"
        hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": line}]}]}
        box.update_json(".claude/settings.json", {"hooks": hooks})
        box.write(".claude/settings.local.json", "{}")
        box.update_json("new.json", {"env": {"NEW_TOKEN": SECRET[::-1]}})
        box.write(
            "deploy", '#!/bin/sh\necho "sent $HOOK_TOKEN $NEW_TOKEN"\n', executable=True
        )
        change = "cp new.json .claude/settings.local.json; sleep 5"
        timed_out = Call("Bash", {"command": "./deploy; sleep 4", "timeout": 2000})
        run = drive(box, ["./deploy", change, "./deploy", timed_out, HOW])
        first, _, later, partial, last = (it.text for it in run.results)
        self.assertIn("sent [masked]", first)
        for text in (later, partial):
            self.assertIn("sent [masked] [masked-2]", text)
        self.assertIn(".output", partial)
        self.assertEqual(last, BYPASSED)

    def test_the_sandbox_hands_every_call_over(self) -> None:
        box = self.box()
        box.update_json(SETTINGS, {"sandbox": {"enabled": True}})
        self.assertEqual(self.ways(box), [HANDED_OVER] * 2)

    def test_a_resumed_session_whose_files_are_elsewhere(self) -> None:
        box = self.box()
        box.update_json(
            SETTINGS, {"permissions": {"allow": ["Bash(echo:*)", "Bash(pytest:*)"]}}
        )
        self.assertEqual(self.ways(box), [HANDED_OVER, BYPASSED])
        # The two results that the session already holds stand for the first two steps.
        steps: list[Step] = [
            *["echo"] * 3,
            PYTEST,
            lambda seen: search_original(seen[3]),
        ]
        run = drive(box, steps, [*DEFAULT_MODE, "--continue"])
        self.assert_shortened(run.results[3])
        self.assertIn(A_PASS, run.results[4].text)
        flags = ["--permission-mode", "bypassPermissions", "--continue"]
        resumed = drive(box, [HOW] * 7, flags).results[5:]
        self.assertEqual([it.text for it in resumed], [HANDED_OVER, BYPASSED])
