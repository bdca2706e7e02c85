"""The reader of results. The outputs are written for these tests, in each tool's format."""

import re
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hardwon.core.step import Step
from hardwon.matching.mistakes import identify
from hardwon.matching.results.errors import error_line, fault_count
from hardwon.matching.results.formats import FORMATS
from hardwon.matching.results.reader import command_status, read_result
from hardwon.matching.shell.reader import parse


def call(command, output, code=0, **args):
    """A finished shell call. With a `code` of None, its source gives no status."""
    ok = None if code is None else code == 0
    return Step("result", output, "Bash", {"command": command, **args}, ok=ok, exit_code=code)


def statuses(command, output, code=0):
    step = call(command, output, code)
    return [command_status(step, each) for each in parse(command) if each.effect != "look"]


# Each tool's command, the end of a run that passed, and the end of one that failed.
RUNNERS = [
    ("pytest", "==== 12 passed, 1 skipped, 2 warnings in 0.31s ====", "==== 1 failed, 11 passed in 0.31s ===="),
    ("uv run pytest -q", "3 passed, 1 xfailed in 61.20s (0:01:01)", "3 passed, 2 errors in 0.12s"),
    ("pytest -qq", "....s..    [100%]", "..F.    [100%]\nFAILED tests/test_a.py::test_b"),
    ("pytest --cov", "4 passed in 1s", "FAIL Required test coverage of 90% not reached.\n4 passed in 1s"),
    ("python -m unittest", "Ran 4 tests in 0.002s\n\nOK (skipped=1)", "Ran 4 tests in 0.002s\n\nFAILED (errors=1)"),
    ("tox", "  py311: OK (1.2 seconds)\n  congratulations :) (1.3 seconds)", "  evaluation failed :( (1.3 seconds)"),
    ("nox -s tests", "nox > Session tests was successful.", "nox > Session tests failed."),
    ("npx jest", "Test Suites: 2 passed, 2 total\nTests:       9 passed, 9 total", "Tests:       1 failed, 9 total"),
    ("vitest run", " Test Files  2 passed (2)\n      Tests  9 passed (9)", "      Tests  1 failed | 8 passed (9)"),
    ("vitest run", "      Tests  8 passed | 1 skipped (9)", "      Tests  9 passed (9)\n     Errors  1 error"),
    (
        "bun test",
        " 9 pass\n 0 fail\nRan 9 tests across 2 files. [8ms]",
        " 8 pass\n 1 fail\nRan 9 tests across 2 files.",
    ),
    ("bun test", " 9 pass\n 1 skip\n 0 fail", " 9 pass\n 0 fail\n 2 errors\nRan 9 tests across 2 files. [8ms]"),
    ("mocha", "  9 passing (40ms)\n  1 pending", "  8 passing (40ms)\n  1 failing\n\n  1) adds:"),
    ("npm test", "# tests 2\n# pass 2\n# fail 0", "ℹ tests 2\nℹ pass 1\nℹ fail 1"),
    ("npx playwright test", "  1 flaky\n  8 passed (1.2m)", "  1 failed\n    a.spec.ts:3:1 › adds\n  8 passed (9.1s)"),
    ("go test ./...", "ok  \tx/a\t0.2s\n?   \tx/b\t[no test files]", "FAIL\tx/a\t0.2s\nok  \tx/b\t(cached)\nFAIL"),
    ("gotestsum", "DONE 40 tests, 2 skipped in 1.2s", "DONE 40 tests, 2 skipped, 1 failure in 1.2s"),
    (
        "cargo test",
        "test result: ok. 4 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored",
        "test result: ok. 4 passed; 0 failed; 0 ignored\ntest result: FAILED. 1 passed; 1 failed; 0 ignored",
    ),
    ("cargo nextest run", "Summary [ 0.1s] 4 tests run: 4 passed", "Summary [ 0.1s] 4 tests run: 3 passed, 1 failed"),
    ("bundle exec rspec", "9 examples, 0 failures, 1 pending", "0 examples, 0 failures, 1 error occurred outside of"),
    ("rake test", "4 runs, 9 assertions, 0 failures, 0 errors, 0 skips", "4 runs, 9 assertions, 0 failures, 1 errors"),
    ("vendor/bin/phpunit", "OK (4 tests, 9 assertions)", "FAILURES!\nTests: 4, Assertions: 9, Failures: 1."),
    ("mvn test", "[INFO] BUILD SUCCESS\n[INFO] Total time: 3 s", "[ERROR] Tests run: 4, Failures: 1, Errors: 0"),
    ("./gradlew test", "BUILD SUCCESSFUL in 4s", "4 tests completed, 1 failed\n\nBUILD FAILED in 4s"),
    ("dotnet test", "Passed!  - Failed:     0, Passed:     4", "Failed!  - Failed:     1, Passed:     3"),
    ("dotnet test", "Test summary: total: 4, failed: 0, succeeded: 4", "Test summary: total: 4, failed: 1"),
    ("ctest", "100% tests passed, 0 tests failed out of 4", "75% tests passed, 1 tests failed out of 4"),
    ("mix test", "1 doctest, 4 tests, 0 failures", "1 doctest, 4 tests, 2 failures"),
    ("./run_tests.sh", "Results: 4 passed, 0 failed", "Results: 3 passed, 1 failed"),
    ("turbo run test", " Tasks:    4 successful, 4 total", " Tasks:    3 successful, 4 total\nFailed:    web#test"),
    (
        "npx nx test web",
        " NX   Successfully ran target test for project web",
        " NX   Running target test for web failed",
    ),
    (
        "pnpm -r test",
        "apps/a test:  4 passing (2ms)\napps/a test: Done",
        "apps/a test:  1 failing\napps/a test: Failed",
    ),
    ("mise run test", "[test] 4 passed in 0.1s", "[test] 1 failed in 0.1s"),
    ("make test", "4 passed in 0.1s", "make: *** [Makefile:2: test] Error 1"),
    ("just test", "4 passed in 0.1s", "error: Recipe `test` failed on line 2 with exit code 1"),
    ("task test", "4 passed in 0.1s", 'task: Failed to run task "test": exit status 1'),
    ("yarn test", "4 passing (1ms)\nDone in 1s.", "error Command failed with exit code 1.\ninfo Visit the docs"),
    ("pnpm test", "4 passing (1ms)", "\u2009ELIFECYCLE\u2009 Test failed. See above for more details."),
]
OTHER_CHECKS = [
    ("ruff check .", "All checks passed!", "Found 2 errors.\n[*] 1 fixable with the `--fix` option."),
    ("ruff check --fix .", "Found 2 errors (2 fixed, 0 remaining).", "Found 2 errors (1 fixed, 1 remaining)."),
    ("ruff format --check", "4 files already formatted", "1 file would be reformatted, 3 files already formatted"),
    ("mypy src", "Success: no issues found in 4 source files", "Found 1 error in 1 file (checked 4 source files)"),
    ("pyright", "0 errors, 2 warnings, 0 informations", "1 error, 0 warnings, 0 informations"),
    ("npx eslint .", "✖ 1 problem (0 errors, 1 warning)", "✖ 2 problems (1 error, 1 warning)"),
    ("biome check", "Checked 4 files in 9ms.\nFound 2 warnings.", "Checked 4 files in 9ms.\nFound 1 error."),
    ("oxlint", "Found 2 warnings and 0 errors.", "Found 0 warnings and 2 errors."),
    ("prettier --check .", "All matched files use Prettier code style!", "[warn] Code style issues found in 2 files."),
    ("golangci-lint run", "0 issues.", "2 issues:\n* errcheck: 2"),
    ("rubocop", "4 files inspected, no offenses detected", "4 files inspected, 1 offense detected"),
    ("pre-commit run -a", "ruff.......Passed\nmypy.......Passed", "ruff.......Failed\nmypy.......Passed"),
    ("cargo clippy", "    Finished `dev` profile target(s) in 0.2s", "error: could not compile `x` (lib)"),
    ("dotnet build", "Build succeeded.\n    0 Error(s)", "Build FAILED.\n    2 Error(s)"),
    ("npm run build", "✓ built in 1.2s", "error during build:\nCould not resolve './a'"),
]


@pytest.mark.parametrize(("command", "passing", "failing"), RUNNERS)
def test_a_runners_summary_is_read_through_a_pipe(command, passing, failing):
    assert read_result(call(f"{command} 2>&1 | tail -20", passing))[:3] == ("passed", "passed", False)
    assert read_result(call(f"{command} 2>&1 | tail -20", failing))[:2] == ("failed", "failed")
    assert read_result(call(f"{command} 2>&1 | tail -20", "Starting"))[:2] == ("unknown", "unknown")


@pytest.mark.parametrize(("command", "passing", "failing"), OTHER_CHECKS)
def test_a_linters_summary_is_read_through_a_pipe(command, passing, failing):
    assert read_result(call(f"{command} 2>&1 | tail -20", passing))[:3] == ("passed", "", False)
    assert read_result(call(f"{command} 2>&1 | tail -20", failing))[:2] == ("failed", "")


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("npx tsc --noEmit", "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."),
        ("go build -o bin/x ./...", "./a.go:4:9: undefined: total"),
        ("go vet ./...", "a.go:3:2: fmt.Printf format %d has arg s of wrong type string"),
        ("gcc a.c", "a.c:1:26: error: 'x' undeclared (first use in this function)"),
        ("javac A.java", "A.java:1: error: cannot find symbol"),
        ("eslint .", "1:7  error  'a' is assigned a value but never used  no-unused-vars"),
    ],
)
def test_a_compiler_passes_in_silence(command, fault):
    assert read_result(call(f"{command} 2>&1 | head -20", "")).status == "passed"
    assert read_result(call(f"{command} 2>/dev/null | head -20", "")).status == "unknown"
    assert read_result(call(f"{command} 2>&1 | grep a.ts", "")).status == "unknown"
    result = read_result(call(f"{command} 2>&1 | head -20", fault))
    assert (result.status, result.error, result.faults) == ("failed", fault, 1)


@pytest.mark.parametrize(
    ("command", "output", "code", "tests"),
    [
        ("env CI=1 pytest", "", 0, "passed"),
        ("uv run --frozen pytest", "", 1, "failed"),
        ("pytest && \\\nmake deploy", "", 0, "passed"),
        ("pytest | grep -c FAILED", "3", 0, "unknown"),
        ("pytest | grep -c FAILED", "0", 1, "unknown"),
        ("pytest | grep FAILED", "", 1, "unknown"),
        ("pytest | grep FAILED", "FAILED tests/test_a.py::test_b - assert 1 == 2", 0, "failed"),
        ("pytest | grep passed", "4 passed in 0.1s", 0, "passed"),
        ("pytest | head -3", "=== test session starts ===\nplatform linux\nrootdir: /p", 0, "unknown"),
        ("ssh ci 'cd app && pytest | tail'", "", 0, "unknown"),
        ("docker compose exec app sh -c 'pytest | tail'", "1 failed in 0.1s", 0, "failed"),
        ("pytest || true", "", 0, "unknown"),
        ("pytest; echo done", "done", 0, "unknown"),
        ("pytest; false", "4 passed in 0.1s", 1, "passed"),
        ("set -o pipefail; pytest | tail -1", "", 0, "passed"),
        ("pytest > log 2>&1; tail -3 log", "4 passed in 0.1s", 0, "passed"),
        ("pytest > log 2>&1; tail -3 log", "1 failed in 0.1s", 0, "failed"),
        ("npm test | tail -6", "Test Suites: 1 failed, 3 passed, 4 total\nTests: 20 passed, 20 total", 0, "failed"),
        ("npm test | tail -2", "Tests: 20 passed, 20 total\nTime: 1 s", 0, "unknown"),
        ("bun test | tail", "error: connection refused\n\n 1290 pass\n 0 fail", 0, "passed"),
        ("bun test | tail", " 1290 pass\n 0 fail\nerror: logged on stderr", 0, "passed"),
        ("pytest -s | tail", "a.c:1:2: error: expected ';'\n4 passed in 0.1s", 0, "passed"),
        ("pytest -s", "1 failed in 0.01s\n.\n4 passed in 0.1s", 0, "passed"),
        ("pytest -s", "1 failed in 0.01s\n.\n4 passed in 0.1s", None, "passed"),
        ("for f in a b; do pytest $f; done", "1 failed in 0.01s\n4 passed in 0.1s", None, "failed"),
        ("pytest --cov", "4 passed in 0.1s", 1, "failed"),
        ("go test ./... | head -2", "ok  \tx/a\t0.2s\nok  \tx/b\t0.1s", 0, "unknown"),
        ("go test ./... | head -9", "ok  \tx/a\t0.2s\nok  \tx/b\t0.1s", 0, "passed"),
        ("go test ./... | grep ok", "ok  \tx/a\t0.2s\nok  \tx/b\t0.1s", 0, "unknown"),
        ("go test ./... | grep -E 'ok|FAIL'", "ok  \tx/a\t0.2s\nok  \tx/b\t0.1s", 0, "passed"),
        ("turbo run test | head -2", "a:test: $ pytest\na:test: 4 passed in 0.1s", 0, "unknown"),
        ("make test | tail", "All checks passed!", 0, "unknown"),
        ("pytest | tail", "\x1b[31m1 failed\x1b[0m in 0.1s\r\n", 0, "failed"),
        ("pytest | tail", "bash: line 1: pytest: command not found", 0, "failed"),
        ("./run_tests.sh", "Ran 4 tests in 0.1s\n\nFAILED (failures=1)", 0, "failed"),
        ("python check.py", "Ran 4 tests in 0.1s\n\nOK", 0, "passed"),
        ("pytest", "collected 4 items\nerror: logged", None, "passed"),
        ("pytest", "4 passed in 0.1s", None, "passed"),
        ("pytest", "1 failed in 0.1s", None, "failed"),
        ("pytest --collect-only", "4 tests collected", 0, ""),
    ],
)
def test_how_the_tests_ended(command, output, code, tests):
    assert read_result(call(command, output, code)).tests == tests


@pytest.mark.parametrize(
    ("command", "output", "status"),
    [
        ("mise run lint | tail", "a.go:3:1: unused variable\n[lint] ERROR task failed", "failed"),
        ("mise run lint | tail", "[lint] ERROR task failed", "failed"),
        ("bun test | tail", "error: connection refused\n 1290 pass\n 0 fail", "passed"),
        ("make check | head -1", "All checks passed!", "unknown"),
        ("pre-commit run -a | tail -2", "ruff.......Passed\nmypy.......Passed", "unknown"),
        ("npm install | tail", "npm error code ERESOLVE", "failed"),
        ("npm install | tail", "added 4 packages", "passed"),
        ("pytest | tail -1; git push 2>&1 | tail", "4 passed in 0.1s\nfatal: no upstream branch", "failed"),
        ("python a.py", 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3', "failed"),
        ("python a.py", "error: retrying\ndone", "passed"),
    ],
)
def test_how_a_call_that_exited_with_0_ended(command, output, status):
    assert read_result(call(command, output)).status == status


@pytest.mark.parametrize("output", ["1 failed in 0.1s", "4 passed in 0.1s", "error: no such table", "FAIL"])
@pytest.mark.parametrize(
    "command",
    ["cat old.log", "git diff | tail", "grep -rh error logs", "mkdir -p x; cat old.log", "git add .; git diff"],
)
@pytest.mark.parametrize("code", [0, None])
def test_what_a_viewer_shows_is_no_result(command, output, code):
    assert read_result(call(command, output, code))[:2] == ("passed", "")


@pytest.mark.parametrize(
    ("command", "output", "code", "expected"),
    [
        ("make test | tail", "4 passed in 0.1s", 0, ["passed"]),
        ("make test | tail", "running", 0, ["unknown"]),
        ("make test && git commit", "4 passed in 0.1s\nnothing to commit", 1, ["passed", "failed"]),
        ("make test && git commit", "nothing to commit", 1, ["unknown", "unknown"]),
        ("make test && git commit", "1 failed in 0.1s", 1, ["failed", "unknown"]),
        ("make test && echo ok", "", 2, ["failed"]),
        ("ruff check && pytest", "Found 1 error.", 1, ["failed", "unknown"]),
        ("ruff check && pytest", "All checks passed!\nKilled", 137, ["passed", "failed"]),
        ("ruff check | tail; mypy . | tail", "All checks passed!", 0, ["passed", "unknown"]),
        ("tsc | head; bun test | tail", "a.ts(1,1): error TS1005: x\n 4 pass\n 0 fail", 0, ["failed", "passed"]),
        ("pytest a | tail -1; pytest b | tail -1", "1 failed in 1s\n4 passed in 1s", 0, ["unknown", "unknown"]),
        ("pytest a | tail -1; pytest b | tail -1", "1 passed in 1s\n4 passed in 1s", 0, ["passed", "passed"]),
        ("pytest | tail -1; cat old.log", "4 passed in 1s\n1 failed in 1s", 0, ["unknown"]),
        ("./anything.sh", "", 0, ["passed"]),
        ("./anything.sh", "fine", None, ["passed"]),
        ("./anything.sh | tail", "fine", 0, ["unknown"]),
        ("pytest &", "", 0, ["unknown"]),
        ("tsc &", "", 0, ["unknown"]),
        ("true || tsc | head", "", 0, ["unknown"]),
    ],
)
def test_each_command_of_a_line_has_its_own_result(command, output, code, expected):
    assert statuses(command, output, code) == expected


def test_a_launched_command_has_its_launchers_result():
    for line, expected in [("uv run pytest", "passed"), ("ssh ci 'pytest | tail'", "unknown")]:
        assert command_status(call(line, ""), parse(line)[0].launched[0]) == expected


def test_a_call_in_the_background_is_unknown():
    for step in (
        call("pytest", "", run_in_background=True),
        call("pytest", "Command running in background with ID: b1"),
    ):
        assert read_result(step)[:2] == ("unknown", "unknown")
        assert command_status(step, parse("pytest")[0]) == "unknown"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python -m unittest", "Ran 0 tests in 0.000s\n\nOK"),
        ("jest --passWithNoTests", "No tests found, exiting with code 0"),
        ("go test -run Nope", "testing: warning: no tests to run\nPASS\nok  \tx\t0.1s [no tests to run]"),
        ("cargo test nope", "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out"),
        ("pytest", "==== 4 skipped in 0.01s ===="),
    ],
)
def test_a_run_of_no_tests_is_hollow(command, output):
    assert read_result(call(command, output))[1:3] == ("", True)
    assert statuses(command, output) == ["unknown"]


@pytest.mark.parametrize(
    ("tool", "output", "expected"),
    [
        ("refund", '{"success": false, "reason": "closed"}', ("failed", "", False)),
        ("refund", '{"items": [{"error": "old"}]}', ("passed", "", False)),
        ("refund", "Error: no such order", ("failed", "", False)),
        ("read_file", "File does not exist.", ("failed", "", False)),
        ("search", "No open invoices found.", ("passed", "", True)),
        ("search", "10 results", ("passed", "", False)),
        ("scan", "No issues found", ("passed", "", False)),
        ("run_tests", "4 passed in 0.1s", ("passed", "passed", False)),
        ("run_tests", "1 failed, 3 passed in 0.1s", ("failed", "failed", False)),
        ("get_test_log", "1 failed, 3 passed in 0.1s", ("passed", "", False)),
    ],
)
def test_other_tools_are_read_too(tool, output, expected):
    assert read_result(Step("result", output, tool, {"id": 7}))[:3] == expected


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        ("", "The following paths are ignored by one of your .gitignore files:", "errors.log\nhint: Use -f"),
        ("$ eslint .\n/p/a.js", "3:1  error  'x' is not defined  no-undef", 'error: script "lint" exited with code 1'),
        ("$ ./check", "The lockfile is out of date", 'error: script "lint" exited with code 1'),
        ("$ turbo run lint", "sh: turbo: command not found", 'error: script "lint" exited with code 127'),
        ("", "DATABASE_URL is not set", "make: *** [Makefile:4: test] Error 1"),
        ("", "make: *** No rule to make target 'tset'.  Stop.", ""),
        ("", 'error: script "lint" exited with code 1', ""),
        ("[lint] $ golangci-lint run", "a.go:9:2: x is unused", "func f() error {\n[lint] ERROR task failed"),
        ("Error: logged\n--- FAIL: TestSum (0.00s)", "sum_test.go:9: got 3, want 4", "FAIL\nFAIL\tx\t0.1s"),
        ("(pass) throws an error\nerror: logged", "error: expect(received).toBe(expected)", "(fail) adds\n 1 fail"),
        ("", "a.py:1:8: F401 [*] `os` imported but unused", "Found 1 error."),
        ("Checking formatting...", "[warn] Code style issues found in 2 files.", ""),
        ("", "error[E0425]: cannot find value `x` in this scope", "error: could not compile `x` (lib)"),
        ("npm error code E404", "npm error 404 Not Found - GET https://registry.example/x", "npm error A complete log"),
        ("Traceback (most recent call last):\nKeyError: 1\nDuring handling", "ValueError: no key", "1 failed in 1s"),
    ],
)  # fmt: skip
def test_the_error_is_the_line_that_says_what_is_wrong(before, line, after):
    assert error_line(f"{before}\n{line}\n{after}") == line


@pytest.mark.parametrize(
    "prefix", ["@app/web:build: ", "web:build:types: ", "[build] ", "apps/web build: ", "web-1  | "]
)
def test_the_error_is_given_without_a_task_runners_prefix(prefix):
    line = "a.ts(1,1): error TS2307: Cannot find module 'zod'."
    assert error_line(f"{prefix}$ tsc\n{prefix}{line}\n ERROR  run failed: command  exited (2)") == line


@pytest.mark.parametrize(
    "line", ["sum_test.go:9: got 3, want 4", "error: expect(received).toBe(expected)", "(fail) a b c"]
)
def test_a_failing_test_is_no_mistake_to_learn_from(line):
    assert identify(line) is None


def test_faults_are_counted_as_the_tool_does_or_else_by_line():
    assert fault_count("a.go:1:1: x\n12 issues:") == 12
    assert fault_count("Found 3 errors.\n0 failed") == 3
    assert fault_count("a.go:1:1: undefined: a\na.go:2:1: undefined: b") == 2


def test_every_pattern_compiles():
    for tool in FORMATS.values():
        for pattern in (tool.detail, *(pattern for lines in tool.lines.values() for pattern in lines.values())):
            re.compile(pattern)


@pytest.mark.parametrize(
    "filler", ["1 ", "1 a, ", "=", ".", "a:", "a:1", "FAIL\n", "1 passed\n", "a b: c\n", "\n", " "]
)
def test_a_huge_output_takes_little_work(filler):
    cues = "\n".join(cue for tool in FORMATS.values() for lines in tool.lines.values() for cue in lines)
    step = call("; ".join(["pytest | tail"] * 100), cues + filler * 1_000_000)
    started = time.process_time()
    read_result(step)
    assert time.process_time() - started < 2


def test_a_healthy_result_loads_little():
    script = """
import sys
from hardwon.core.step import Step
from hardwon.matching.results.reader import read_result
for command, output, unused in [("git commit -m x", "1 file changed", "formats"), ("pytest", "4 passed", "errors")]:
    assert read_result(Step("result", output, "Bash", {"command": command}, ok=True)).status == "passed"
    assert f"hardwon.matching.results.{unused}" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_real_results_are_read_through_a_pipe(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/results.py"))
    counts = benchmark["score"](benchmark["trusted_checks"](shared / "data/histories/entire-cli"), lines=20)
    assert counts["passed", "failed"] + counts["failed", "passed"] == 0
    assert counts["passed", "passed"] + counts["failed", "failed"] >= 0.9 * counts.total()
