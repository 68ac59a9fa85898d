"""The command line: arguments, progress and messages."""

import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from cohortsplit.cli.commands import app
from cohortsplit.cli.screen import complain
from cohortsplit.errors import InputError


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command. Bad input exits with status 2; a bug keeps its traceback and exits with 1."""
    try:
        command, arguments, _ = app.parse_args(argv, exit_on_error=False, print_error=False)
        command(*arguments.args, **arguments.kwargs)
    except CycloptsError as error:
        complain(f"Error: {error}\nAdd --help to see the commands and their options.")
        sys.exit(2)
    except InputError as error:
        complain(f"Error: {error}")
        sys.exit(2)
    except MemoryError:
        complain(
            "Error: This command ran out of memory. Finished stages are kept.\n"
            "Allow it about three times the matrix's size (8 bytes a value), or use fewer --jobs."
        )
        sys.exit(2)
    except KeyboardInterrupt:
        complain("Interrupted. Finished stages are kept: give the same command again to go on.")
        sys.exit(130)
