"""The `symid` command, and `python -m symid`."""

import gc


def run() -> None:
    """Run the command line."""
    # Imports and grammars make many objects and no garbage, so frequent collections only cost time.
    gc.set_threshold(100_000)
    from symid.cli import main

    try:
        main(prog_name="symid")
    finally:
        gc.freeze()  # The process is ending, so spare it the last collection.


if __name__ == "__main__":
    run()
