import signal

import pytest

from critlab import StopRunError
from critlab.lab.running import resumable


@pytest.mark.parametrize("on_ctrl_c", [signal.default_int_handler, signal.SIG_IGN], ids=["foreground", "background"])
def test_kill_stops_a_run_and_says_how_to_resume(tmp_path, on_ctrl_c):
    previous = signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        with pytest.raises(StopRunError, match="To resume"), resumable(tmp_path):
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGINT, previous)
