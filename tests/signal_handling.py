import signal


def stop_ignoring_signals():
    """Under nohup or `&` these are ignored, and commands under test would inherit that. A handler is not inherited."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
