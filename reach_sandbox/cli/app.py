"""The commands, and what becomes of an error."""

import os
import sys
from contextlib import suppress
from typing import Annotated, NoReturn

import typer

from reach_sandbox.cli import batches, check, doctor, exits, records, run
from reach_sandbox.cli.printing import complain, flush
from reach_sandbox.errors import ReachError

app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})

# Whatever follows the program's name is the program's, even if it looks like an option of ours.
_TAKES_A_COMMAND = {"allow_interspersed_args": False}
app.command("run", context_settings=_TAKES_A_COMMAND)(run.run)
app.command("batch")(batches.run_batch)
app.command("map", context_settings=_TAKES_A_COMMAND)(batches.run_map)
app.command("check", context_settings=_TAKES_A_COMMAND)(check.check)
app.command("log")(records.log)
app.command("show")(records.show)
app.command("resolve")(records.resolve)
app.command("gc")(records.gc)
app.command("doctor")(doctor.doctor)


@app.callback(invoke_without_command=True)
def _reach(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Run commands through policy, in a sandbox, at most once."""
    if version:
        from importlib import metadata

        print("reach", metadata.version("reach-sandbox"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run_app() -> NoReturn:
    _open_standard_streams()
    try:
        code = typer.main.get_command(app).main(prog_name="reach", standalone_mode=False)
        flush()
    except ReachError as error:
        complain(error.message, error.hint)
        code = exits.OUR_ERROR
    except typer.TyperException as error:
        complain(error.format_message(), "see: reach --help")
        code = exits.OUR_ERROR
    except BrokenPipeError:
        code = exits.READER_LEFT
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}")
        code = exits.OUR_ERROR
    except Exception:  # a bug, which must not pass for the command's own exit code 1
        sys.excepthook(*sys.exc_info())
        code = exits.OUR_ERROR
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # we are failing already
            stream.flush()
    # All is closed, and a thread may still be waiting for standard input.
    os._exit(code or 0)


def _open_standard_streams() -> None:
    """If one was closed, a file of ours would take its number and be handed to the job."""
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), fd)
            setattr(sys, name, open(fd, "w" if fd else "r"))  # noqa: SIM115
