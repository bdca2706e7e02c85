"""The `hardwon` command. `hook` runs on every tool call, so it is dispatched before the CLI's libraries load."""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        gc.disable()  # the process ends in milliseconds, so searching for cycles only delays the agent
        from hardwon.core import quick_imports

        quick_imports.enable()
        from hardwon.hosts.hook import serve

        serve(arguments[1] if len(arguments) > 1 else "", user="--user" in arguments)
    elif arguments[:1] == ["merge-driver"]:  # git calls this
        from hardwon.lessonfile.merge import driver

        sys.exit(driver.run(arguments[1:]))
    else:
        gc.disable()  # what is imported stays for good, and searching it for cycles is a fifth of a command's start
        from hardwon.cli import run

        gc.freeze()
        gc.enable()
        gc.set_threshold(50_000)
        run()


if __name__ == "__main__":
    main()
