"""The command line. Each command parses its arguments, calls `Memory` and prints."""

import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from hardwon.api import reviewers
from hardwon.cli import (
    adopt,
    backtest,
    escalation,
    evidence,
    lessons,
    recorded,
    report,
    review,
    scan,
    setup,
    shipping,
    upkeep,
)
from hardwon.cli.output import Options, errors
from hardwon.core.errors import HardwonError, InvalidInputError
from hardwon.store.workspace import is_url

app = typer.Typer(
    help="Correct an agent once: keep the lesson, and show it just before the mistake would be repeated.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, which may hold secrets
    rich_markup_mode=None,
)
COMMANDS: dict[str, Callable[..., None]] = {
    "init": setup.init,
    "uninstall": setup.uninstall,
    "doctor": setup.doctor,
    "adopt": adopt.adopt,
    "backtest": backtest.backtest,
    "remember": lessons.remember,
    "edit": lessons.edit,
    "recall": lessons.recall,
    "list": lessons.list_,
    "show": lessons.show,
    "review": review.review,
    "retire": lessons.retire,
    "restore": lessons.restore,
    "import": lessons.import_,
    "learn": recorded.learn,
    "audit": recorded.audit,
    "alarms": recorded.alarms,
    "outcome": evidence.outcome,
    "verify": evidence.verify,
    "status": evidence.status,
    "report": report.report,
    "promote": escalation.promote,
    "demote": escalation.demote,
    "scan": scan.scan,
    "export": shipping.export,
    "check": shipping.check,
    "sync": upkeep.sync,
    "share": upkeep.share,
    "tenants": upkeep.tenants,
    "forget": upkeep.forget,
    "dump": upkeep.dump,
    "load": upkeep.load,
    "hook": setup.hook,
    "mcp": setup.mcp,
}
for name, command in COMMANDS.items():
    app.command(name)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hardwon {version('hardwon')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
    store: Annotated[str, typer.Option(help="A SQLite file or a postgresql:// URL, as HARDWON_STORE.")] = "",
    tenant: Annotated[str | None, typer.Option(help="Whose lessons, as HARDWON_TENANT.")] = None,
    all_tenants: Annotated[bool, typer.Option("--all-tenants", help="The rules that hold for every tenant.")] = False,
    reviewer: Annotated[str | None, typer.Option(help="Whom decisions are put down to, as HARDWON_REVIEWER.")] = None,
) -> None:
    if tenant == "":  # as from a script's unset variable, which must not open the whole store
        raise InvalidInputError("--tenant needs a name.")
    if all_tenants and tenant:
        raise InvalidInputError("Give --tenant or --all-tenants, not both.")
    Options.all_tenants = all_tenants
    if reviewer is not None:
        os.environ["HARDWON_REVIEWER"] = reviewers.checked(reviewer)
    if store:
        os.environ["HARDWON_STORE"] = store if is_url(store) else os.path.abspath(store)
    if tenant:
        os.environ["HARDWON_TENANT"] = tenant


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on stderr: a lesson or a file's name may hold what the terminal's encoding does not.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("psycopg").addHandler(logging.NullHandler())  # we say what went wrong, once
    try:
        app(prog_name="hardwon")
    except (HardwonError, OSError) as error:
        errors.print(f"hardwon: {error}", style="red")
        raise SystemExit(2 if isinstance(error, InvalidInputError) else 1) from None
