"""The end of every preview, whether its own process sees to it or the next `reach` does."""

from contextlib import closing

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import previews
from reach_sandbox.ledger.database import Database
from reach_sandbox.preview.journal import Journal
from reach_sandbox.preview.view import View
from reach_sandbox.state import State


def wind_up(view: View, state: State) -> None:
    """Make the workspace whole, let the ledger say which way, and remove what is left."""
    journal = Journal(view)
    try:
        if journal.awaits_workspace:
            return
        journal.settle()
        with closing(Database(state)) as database:
            previews.conclude(database, view.job, applied=journal.is_done)
        view.remove()
    except FileNotFoundError as error:
        if view.folder.exists():  # else another reach got there first
            raise _stuck(view, error) from None
    except OSError as error:
        raise _stuck(view, error) from None
    finally:
        view.release()


def _stuck(view: View, error: OSError) -> ReachError:
    return ReachError(
        f"cannot wind up the preview of job {view.job}: {error}",
        f"mend that and run reach again; or save what you need from {view.folder} and move it away",
    )
