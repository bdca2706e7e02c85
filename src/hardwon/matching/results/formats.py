"""What each tool prints when it passes or fails. This is all data: docs/results.md shows how to add a tool."""

from collections.abc import Mapping

Lines = Mapping[str, str]
"""From a cue, which is text that the output must hold, to a pattern for a line from its first non-space.

A pattern is compiled only when its cue is there, so make the cue as specific as the line allows.
"""
_NONE: Lines = {}
_AT_START = ""  # in place of a pattern: the line starts with the cue


class Format:
    """The lines by which one tool reports its result."""

    def __init__(
        self,
        purpose: str,
        programs: str = "",
        *,
        passed: Lines = _NONE,
        partly_passed: Lines = _NONE,
        failed: Lines = _NONE,
        fault: Lines = _NONE,
        empty: Lines = _NONE,
        detail: str = "",
        silent: bool = False,
        sums_up: bool = True,
    ) -> None:
        self.purpose = purpose
        """`test`, `lint` or `build`. Empty for a tool that runs anything."""
        self.programs = programs.split(", ") if programs else []
        """The programs and subcommands that always print it, such as `go test`."""
        self.lines = {
            "failed": failed,  # the summary of a run that failed
            "fault": fault,  # one thing that is wrong, which a later summary may overrule
            "empty": empty,  # it found no tests to run
            "passed": passed,  # the summary of a whole run that passed
            "partly_passed": partly_passed,  # a pass, provided that no failure was cut from around it
        }
        self.detail = detail
        """A pattern for the line that explains a failure, if it would not be recognised as an error by itself."""
        self.silent = silent
        """Whether it prints nothing when it passes."""
        self.sums_up = sums_up
        """Whether any failure shows in its last lines. If not, only the whole output can show a pass."""


_SOME = r"[1-9]\d*"
_COUNTS = r"(?:\d+ [a-z ]{1,20}, ){0,8}"  # "3 passed, 1 skipped, "
_PYTEST_END = r"(?:, \d+ [a-z ]{1,20}){0,8}(?: in [\d.]+ ?s|\.?$| =)"
_LABEL = r"=* ?(?i:tests?\b[a-z ]{0,12}|results?|summary): +"
_GO_TEST_DETAIL = r"panic: |\S+_test\.go:\d+: .*(?i:expect|want|got\b|fail|error|should)"
_PLACE = r"\S+:\d+(?::\d+)?"  # "src/a.c:3:14"

FORMATS = {
    # Test runners
    "pytest": Format(
        "test",
        "pytest, py.test",
        passed={" passed": rf"=* ?{_SOME} passed(?!.* (?:failed|errors?)\b){_PYTEST_END}"},
        partly_passed={"[100%]": r"[.sx]+ +\[100%\]$"},
        failed={
            "FAIL Required test coverage": _AT_START,
            " failed": rf"=* ?{_COUNTS}{_SOME} failed{_PYTEST_END}",
            " error": rf"=* ?{_COUNTS}{_SOME} errors?(?:, \d+ \w+)* in [\d.]+ ?s",
            "!!! ": r"!+ (?:Interrupted|KeyboardInterrupt|_pytest\.outcomes\.Exit|stopping after)",
        },
        fault={
            "FAILED": r"FAILED \S+(?:::|\.py\b)|\S+::\S+ FAILED",
            "ERROR ": r"ERROR \S+\.py\b",
            "= FAILURES =": "=+ FAILURES =",
        },
        empty={
            "no tests ran": "=* ?no tests ran",
            " deselected in ": r"=* ?\d+ deselected in ",
            " skipped in ": r"=* ?\d+ skipped in ",
            "error: unrecognized arguments": r"(?:pytest|__main__\.py|python -m pytest): error: unrecognized",
        },
    ),
    "unittest": Format(
        "test",
        "unittest",
        passed={"OK": rf"Ran {_SOME} tests?\b.*\n+OK\b"},
        failed={"FAILED (": r"FAILED \((?:failures|errors|unexpected)"},
        fault={"FAIL: ": r"FAIL: \w+ \(", "ERROR: ": r"ERROR: \w+ \([\w.]+\)"},
        empty={"Ran 0 tests": _AT_START},
    ),
    "tox": Format(
        "",
        passed={"congratulations :)": _AT_START},
        failed={"evaluation failed :(": _AT_START, ": FAIL code ": r"\S+: FAIL code "},
    ),
    "nox": Format(
        "",
        partly_passed={" was successful": r"nox > Session \S+ was successful"},
        failed={"nox > ": r"nox > (?:Session \S+|\* \S+:) failed"},
    ),
    "jest": Format(
        "test",
        "jest",
        passed={"Test Suites: ": rf"Test Suites: +(?:\d+ skipped, )?{_SOME} passed"},
        partly_passed={"Tests: ": rf"Tests: +(?:\d+ (?:skipped|todo), )*{_SOME} passed"},
        failed={" failed": rf"(?:Test Suites|Tests): +{_SOME} failed", "Jest: ": "Jest: .* threshold .* not met"},
        fault={"FAIL ": r"FAIL +\S+\.[cm]?[jt]sx?\b"},
        empty={"No tests found": _AT_START},
        detail=r"expect\(.*\)\.|Cannot find module ",
    ),
    "vitest": Format(
        "test",
        "vitest",
        partly_passed={" passed ": rf"(?:Test Files|Tests)  +{_SOME} passed"},
        failed={" failed ": rf"(?:Test Files|Tests)  +{_SOME} failed", "Errors  ": rf"Errors  +{_SOME} error"},
        empty={"No test files found": _AT_START},
    ),
    "bun test": Format(
        "test",
        "bun test",
        partly_passed={" pass\n": rf"{_SOME} pass$", " across ": r"(?<=0 fail\n)(?:.*\n){0,2}Ran [1-9]"},
        failed={" fail\n": rf"{_SOME} fail$|(?<=0 fail\n){_SOME} errors?$"},
        fault={"(fail) ": _AT_START, "# Unhandled error between tests": _AT_START},
        empty={"did not match any test files": "The following filters did not match", "Ran 0 tests across": _AT_START},
        detail=r"error: expect\(",
    ),
    "mocha": Format(
        "test",
        "mocha",
        partly_passed={" passing": rf"{_SOME} passing(?: \(|$)"},
        failed={" failing": rf"{_SOME} failing$"},
        empty={"0 passing": _AT_START},
    ),
    "node --test": Format(
        "test",
        partly_passed={" pass ": rf"[#ℹ] pass {_SOME}$"},
        failed={
            " fail ": rf"[#ℹ] fail {_SOME}$",
            " cancelled ": rf"[#ℹ] cancelled {_SOME}$",
            "✖ failing tests:": _AT_START,
        },
        fault={"not ok ": r"not ok \d+ (?!.*# (?:TODO|SKIP))"},
        empty={" tests 0": "[#ℹ] tests 0$", " pass 0": "[#ℹ] pass 0\n[#ℹ] fail 0$"},
    ),
    "playwright": Format(
        "test",
        "playwright test",
        partly_passed={" passed (": rf"{_SOME} passed \([\d.]+m?[smh]\)"},
        failed={" failed\n": rf"{_SOME} failed$", " interrupted": rf"{_SOME} interrupted$"},
    ),
    "go test": Format(
        "test",
        "go test",
        partly_passed={"ok  ": r"ok  \s*\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)", "ok \t": r"ok \t"},
        failed={"FAIL": r"FAIL(?:$|\t| +\S+ +(?:[\d.]+s$|\[))"},
        fault={"--- FAIL: ": _AT_START},
        empty={"[no test": r"(?:ok|\?)\s.*\[no test", "no packages to test": _AT_START},
        detail=_GO_TEST_DETAIL,
    ),
    "gotestsum": Format(
        "test",
        "gotestsum",
        passed={"DONE ": rf"DONE {_SOME} tests?(?:, \d+ skipped)? in "},
        failed={"DONE ": rf"DONE {_COUNTS}{_SOME} (?:failure|error)"},
        empty={"DONE 0 tests in": _AT_START},
        detail=_GO_TEST_DETAIL,
    ),
    "cargo test": Format(
        "test",
        "cargo test",
        partly_passed={"test result: ok": r"test result: ok(?!\. 0 passed)"},
        failed={"test result: FAILED": _AT_START, "error: ": r"error: (?:(?:doc)?test|\d+ targets?) failed"},
        fault={"... FAILED": r"test .* FAILED$"},
        empty={"test result: ok. 0 passed": _AT_START},
        detail="assertion ",
    ),
    "nextest": Format(
        "test",
        "cargo nextest",
        passed={"Summary [": rf"Summary \[.*\] {_SOME} tests? run: \d+ passed(?!.*(?:failed|timed out))"},
        failed={"Summary [": r"Summary \[.*(?:failed|timed out)", "error: test run failed": _AT_START},
        empty={"] 0 tests run": r"Summary \[.*\] 0 tests run"},
        detail="assertion ",
    ),
    "rspec": Format(
        "test",
        "rspec",
        passed={", 0 failures": rf"{_SOME} examples?, 0 failures(?!.*error)"},
        failed={" example": rf"\d+ examples?, (?:{_SOME} failure|.*errors? occurred)"},
        fault={"rspec ./": _AT_START},
        empty={"0 examples, 0 failures": _AT_START},
        detail="Failure/Error: .",
    ),
    "minitest": Format(
        "test",
        passed={" assertions, 0 f": rf"{_SOME} (?:runs|tests), \d+ assertions, 0 failures, 0 errors"},
        failed={" assertions, ": rf"\d+ (?:runs|tests), \d+ assertions, (?:{_SOME} failures|0 failures, {_SOME} e)"},
        empty={"0 runs, 0 assertions": _AT_START},
        detail="Expected:? ",
    ),
    "phpunit": Format(
        "test",
        "phpunit",
        passed={"OK (": rf"OK \({_SOME} tests?, ", "OK, but ": _AT_START},
        failed={"FAILURES!": _AT_START, "ERRORS!": _AT_START, "Assertions: ": r"Tests: .* (?:Failures|Errors): [1-9]"},
        empty={"No tests executed!": _AT_START},
        detail="Failed asserting ",
    ),
    "surefire": Format(
        "test",
        partly_passed={"Tests run: ": rf"(?:\[\w+\] )?Tests run: {_SOME}, Failures: 0, Errors: 0"},
        failed={"Tests run: ": r"(?:\[\w+\] )?Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])"},
        empty={"No tests to run": r"\[INFO\] No tests", "[INFO] Tests are skipped.": _AT_START},
        detail=r"\[ERROR\] +\w+\.\w+:\d+ ",
    ),
    "gradle test": Format("test", failed={" completed, ": rf"\d+ tests? completed, {_SOME} failed"}),
    "dotnet test": Format(
        "test",
        "dotnet test",
        passed={"Test summary: ": rf"Test summary: total: {_SOME}, failed: 0", "Test run summary: Passed!": _AT_START},
        partly_passed={"Passed!  - ": _AT_START, "Test Run Successful.": _AT_START},
        failed={
            "Failed!": "(?:Test run summary: )?Failed!",
            "Test Run Failed.": _AT_START,
            "Test summary: ": r"Test summary: total: \d+, failed: [1-9]",
        },
        empty={"No test matches the given": _AT_START, "No test is available": _AT_START},
        detail=r"Assert\.\w+(?:\(\))? [Ff]ail",
    ),
    "ctest": Format(
        "test",
        "ctest",
        passed={"100% tests passed": _AT_START},
        failed={
            "% tests passed, ": rf"\d+% tests passed, {_SOME} tests? failed",
            "Errors while running CTest": _AT_START,
        },
        fault={"(Failed)": r"\d+ - .* \(Failed\)"},
        empty={"No tests were found": _AT_START},
    ),
    "mix test": Format(
        "test",
        "mix test",
        passed={", 0 failures": rf"{_COUNTS}{_SOME} (?:doc)?tests?, 0 failures(?!.*invalid)"},
        failed={" failure": rf"{_COUNTS}\d+ (?:doc)?tests?, (?:{_SOME} failure|0 failures.*invalid)"},
        empty={"There are no tests to run": _AT_START, "0 tests, 0 failures": _AT_START},
        detail=r"\*\* \(|Assertion with |match \(=\) failed",
    ),
    "any other test runner": Format(
        "test",
        partly_passed={" passed": rf"{_LABEL}{_SOME} passed(?!.* [1-9]\d* (?:fail|error|exception))"},
        failed={" failed": rf"{_LABEL}{_COUNTS}{_SOME} failed|{_SOME} tests? failed\b"},
    ),
    # Linters and type checkers
    "ruff": Format(
        "lint",
        "ruff",
        passed={
            "All checks passed!": _AT_START,
            " already formatted": r"\d+ files? already formatted",
            " reformatted": r"\d+ files? reformatted",
            " left unchanged": r"\d+ files? left unchanged",
            " 0 remaining)": r"Found \d+ errors? \(\d+ fixed, 0 remaining",
        },
        failed={
            "Found ": rf"Found {_SOME} errors?(?:\.$| \(\d+ fixed, [1-9])",
            " would be reformatted": rf"{_SOME} files? would be reformatted",
            " fixable with the ": r"\[\*\] \d+ fixable",
        },
        fault={"Would reformat: ": _AT_START},
        detail=rf"(?:{_PLACE}: )?[A-Z]{{1,5}}\d{{3,4}} ",
    ),
    "mypy": Format(
        "lint",
        "mypy",
        passed={"Success: no issues found": _AT_START},
        failed={"Found ": rf"Found {_SOME} errors? in \d+ files? \("},
    ),
    "pyright": Format(
        "lint",
        "pyright, basedpyright",
        passed={"0 errors, ": r"0 errors, \d+ warnings?, \d+ (?:information|note)"},
        failed={" warning": rf"{_SOME} errors?, \d+ warnings?, \d+ (?:information|note)"},
        fault={" - error: ": rf"{_PLACE} - error: "},
    ),
    "eslint": Format(
        "lint",
        "eslint",
        partly_passed={" (0 errors, ": r"✖ \d+ problems? \(0 errors"},
        failed={"✖ ": rf"✖ \d+ problems? \({_SOME} error", "ESLint found too many warnings": _AT_START},
        fault={"  error  ": r"\d+:\d+ +error  "},
        silent=True,
    ),
    "biome": Format(
        "lint",
        "biome",
        partly_passed={"Checked ": rf"Checked {_SOME} files? in ", "Formatted ": rf"Formatted {_SOME} files? in "},
        failed={
            "Found ": rf"Found {_SOME} errors?\.$",
            " were emitted while ": "[×✖] Some (?:errors|warnings) were emitted",
        },
        detail="[×✖] ",
    ),
    "oxlint": Format(
        "lint",
        "oxlint",
        passed={" and 0 errors.": r"Found \d+ warnings? and 0 errors"},
        failed={"Found ": rf"Found \d+ warnings? and {_SOME} error", "Exceeded maximum number of warnings": _AT_START},
        detail=r"[x×] [\w-]+\(",
    ),
    "prettier": Format(
        "lint",
        "prettier",
        passed={"All matched files use Prettier": _AT_START},
        failed={"Code style issues found": r"\[warn\] Code"},
        fault={"[error] ": r"\[error\] \S+: SyntaxError"},
    ),
    "golangci-lint": Format(
        "lint",
        "golangci-lint",
        passed={"0 issues.": r"0 issues\.$"},
        failed={" issues:": rf"{_SOME} issues:$"},
        silent=True,
    ),
    "rubocop": Format(
        "lint",
        "rubocop",
        passed={" inspected, no offenses": r"\d+ files? inspected, no offenses"},
        failed={" inspected, ": rf"\d+ files? inspected, {_SOME} offenses? detected(?!.* corrected)"},
        detail=rf"{_PLACE}: [CWEF]: ",
    ),
    "pre-commit": Format(
        "lint",
        partly_passed={"...Passed": r".*\.Passed$"},
        failed={"...Failed": r".*\.Failed$"},
        sums_up=False,
    ),
    # Compilers and bundlers
    "tsc": Format(
        "build",
        "tsc, vue-tsc, tsgo",
        failed={"Found ": rf"Found {_SOME} errors?(?: in |\.$)"},
        fault={"error TS": r"(?:.*(?:\): | - ))?error TS\d+: "},
        silent=True,
    ),
    "go": Format(
        "build",
        "go build, go vet",
        fault={".go:": r"(?:vet: )?\S+\.go:\d+:\d+: ", "import cycle": "imports .*: import cycle not allowed"},
        silent=True,
    ),
    "cargo": Format(
        "build",
        "cargo build, cargo check, cargo clippy",
        passed={"Finished ": r"Finished .* (?:profile|target\(s\))"},
        failed={"error: could not compile": _AT_START, "error: aborting due to": _AT_START},
        fault={"error[E": _AT_START},
    ),
    "gcc, clang, javac": Format(
        "build",
        "gcc, g++, cc, c++, clang, clang++, javac",
        failed={
            " error": rf"(?:\d+ warnings? and )?{_SOME} errors?(?: generated\.)?$",
            "ld returned ": "collect2: error: ld returned",
            "linker command failed": r"\S+: error: linker command failed",
        },
        fault={"error: ": rf"{_PLACE}: (?:fatal )?error: ", "undefined reference to ": r"\S+: undefined"},
        silent=True,
    ),
    "dotnet": Format(
        "build",
        "dotnet build",
        passed={"Build succeeded": _AT_START, " 0 Error(s)": r"0 Error\(s\)"},
        failed={"Build FAILED.": _AT_START, "Build failed with ": _AT_START, " Error(s)": rf"{_SOME} Error\(s\)"},
        fault={"): error ": r".*\(\d+,\d+\): error (?!TS)[A-Z]+\d+: "},
    ),
    "vite": Format("build", partly_passed={"✓ built in ": _AT_START}, failed={"error during build:": _AT_START}),
    # Task runners and build tools. Most speak only of a failure.
    "maven": Format(
        "",
        passed={"BUILD SUCCESS": r"\[INFO\] BUILD SUCCESS"},
        failed={
            "BUILD FAILURE": r"\[INFO\] BUILD FAILURE",
            "[ERROR] ": r"\[ERROR\] (?:Failed to execute goal|\[Help 1\])",
        },
        fault={".java:[": r"\[ERROR\] \S+\.java:\["},
    ),
    "gradle": Format(
        "",
        passed={"BUILD SUCCESSFUL": _AT_START},
        failed={"BUILD FAILED": _AT_START, "FAILURE: Build ": _AT_START, "> Task ": r"> Task \S+ FAILED"},
        detail="e: ",
    ),
    "make": Format(
        "",
        failed={": *** [": r"g?make(?:\[\d+\])?: \*\*\* \["},
        fault={": *** ": r"\S+: \*\*\* [^\[]"},
    ),
    "ninja": Format("", failed={"ninja: build stopped": _AT_START}),
    "npm": Format(
        "",
        failed={
            "npm error ": "npm error (?:Lifecycle script|command failed|A complete log)",
            "npm ERR! ": "npm ERR! (?:Lifecycle script|command failed|A complete log|Test failed|code ELIFECYCLE)",
        },
    ),
    "pnpm": Format(
        "",
        failed={"ELIFECYCLE": r"\[?ELIFECYCLE\b", "ERR_PNPM_RECURSIVE_": r"\[?ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL"},
        fault={"ERR_PNPM_": r"\[?ERR_PNPM_"},
    ),
    "yarn": Format("", failed={"error Command failed with ": _AT_START}, fault={'error Command "': _AT_START}),
    "bun run": Format(
        "",
        partly_passed={"Exited with code 0": _AT_START},
        failed={
            'error: script "': r'error: script ".*" (?:exited|was terminated)',
            "Exited with code ": "Exited with code [1-9]",
        },
        sums_up=False,
    ),
    "turbo": Format(
        "",
        passed={" successful, ": rf"Tasks: +({_SOME}) successful, \1 total"},
        failed={
            "run failed: command": "ERROR +run failed",
            "Failed:  ": r"Failed: +\S+#",
            "command finished with error": "ERROR:? command finished with error",
            " exited (": r"(?:ERROR +)?(?:\S+#\S+ )?command .* exited \(",
        },
    ),
    "nx": Format(
        "",
        passed={"Successfully ran target": r"(?:> +)?(?:NX|Lerna)\b.* Successfully ran"},
        failed={
            "Failed tasks:": _AT_START,
            " target": r"(?:> +)?NX +Running targets? .* failed|✖ +[1-9]\d*/\d+ (?:targets )?failed",
        },
    ),
    "mise": Format("", failed={"ERROR task failed": "(?:mise )?ERROR task failed"}),
    "just": Format("", failed={"ecipe `": r"error: [Rr]ecipe `.*` failed"}),
    "task": Format("", failed={"task: Failed to run task": _AT_START}),
    "husky": Format("", failed={"husky - ": r"husky - \S+ (?:script failed|hook exited)"}),
    "git": Format("", fault={"paths are ignored by": "The following paths are ignored"}),
}
