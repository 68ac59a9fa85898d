"""``python -m cohortsplit`` is the ``cohortsplit`` command."""

from cohortsplit.cli import main

if __name__ == "__main__":
    main()
