"""The `perfgate` command. Command modules import their logic when called, to keep start-up short."""

import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from perfgate.cli import adapters, baselines, bisect, gate, history, imports, init, reports, suites
from perfgate.version import VERSION

_INTERRUPTED = 130

app = typer.Typer(
    rich_markup_mode=None,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (init, suites, gate, baselines, reports, imports, adapters, history, bisect):
    app.add_typer(group.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"perfgate {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Say that a change is correct and not slower, and be believed.

    \b
    Exit status: 0 passed, 1 failed, 2 error, 3 skipped, 4 inconclusive.
    Example: perfgate init && perfgate run --against main
    """


class _Interrupt(KeyboardInterrupt):
    """A plain one inside `exec`, as in making a dataclass, ends Python by SIGINT even if it is caught."""


def _interrupt(*_: object) -> None:
    raise _Interrupt


def main() -> None:
    """Whatever happens to the output, the exit status is the verdict or 2."""
    for name in ("stdout", "stderr"):  # A closed one's descriptor must not go to some other file.
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: PTH123, SIM115
        stream.reconfigure(errors="replace")
        setattr(sys, name, stream)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # a cancelled CI job ends like Ctrl-C
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, _interrupt)
    status = _run()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError as cause:  # Python would try again, and exit with 120.
            from perfgate.cli.output import discard

            discard(stream.fileno())
            status = status if isinstance(cause, BrokenPipeError) else 2
    sys.exit(status)


def _run() -> int | str | None:
    try:
        return app(prog_name="perfgate")  # type: ignore[no-any-return]
    except SystemExit as exit:  # typer gives 1 for a broken pipe
        return 2 if exit.code == _INTERRUPTED or isinstance(exit.__context__, OSError) else exit.code
    except Exception as cause:  # Python's own exit status, 1, would read as a verdict.
        with suppress(OSError):
            print(_explain(cause), file=sys.stderr)
        return 2


def _explain(cause: Exception) -> str:
    import traceback

    from perfgate.common.problems import PerfgateError, error

    if isinstance(cause, PerfgateError):
        return str(cause)
    if isinstance(cause, OSError):
        return str(error("system.failed", f"{cause}. Check the path, its permissions and the free space."))
    return "".join(traceback.format_exception(cause)) + "error[internal] This is a bug in perfgate."
