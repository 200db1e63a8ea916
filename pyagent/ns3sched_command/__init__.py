"""The entry point of ``ns3sched``, outside the package so that it runs before the package's imports."""

import signal


def main() -> int:
    """Run the command line; a Ctrl-C during its imports ends it without a traceback."""
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from ns3sched import cli

    signal.signal(signal.SIGINT, handler)
    return cli.main()
