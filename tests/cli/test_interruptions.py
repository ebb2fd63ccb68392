"""An interrupted command reports the cause and leaves no partial output."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and /dev/full")


def reset_signals():
    """A test run under nohup or in the background would pass on ignored signals."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def start_label(tmp_path, sample_messages):
    source = tmp_path / "in.jsonl"
    source.write_text((json.dumps({"messages": sample_messages}) + "\n") * 60_000)
    processes = []

    def start_label(*options):
        command = [sys.executable, "-m", "spacy_speechact", "label", source, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        processes.append(
            subprocess.Popen(
                command, preexec_fn=reset_signals, text=True, start_new_session=True, **pipes
            )
        )
        return processes[-1]

    yield start_label
    for process in processes:
        process.kill()
        process.communicate()


def wait_for_output(process, directory):
    deadline = time.monotonic() + 120
    while not any(path.stat().st_size for path in directory.glob(".*.partial")):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def send_sigint(process):
    os.killpg(process.pid, signal.SIGINT)


def send_sighup(process):
    os.killpg(process.pid, signal.SIGHUP)


def send_sigterm(process):
    process.terminate()


def kill_worker(process):
    """A forked worker has its parent's command line; a resource tracker has its own."""
    command_line = Path(f"/proc/{process.pid}/cmdline").read_bytes()
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    workers = [pid for pid in children if Path(f"/proc/{pid}/cmdline").read_bytes() == command_line]
    assert len(workers) == 2
    os.kill(int(workers[-1]), signal.SIGKILL)


@pytest.mark.parametrize(
    ("stop", "exit_code", "message"),
    [
        (send_sigint, 130, "interrupted"),
        (send_sighup, 130, "interrupted"),
        (send_sigterm, 130, "interrupted"),
        (kill_worker, 1, "a worker process died"),
    ],
)
def test_interrupted_label_leaves_no_output(start_label, tmp_path, stop, exit_code, message):
    process = start_label("-o", tmp_path / "out.jsonl", "--jobs", "2")
    wait_for_output(process, tmp_path)
    stop(process)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, message in errors, "Traceback" in errors) == (
        exit_code,
        True,
        False,
    )
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_label_reports_closed_pipe(start_label):
    process = start_label()
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == "stopped: the output was closed\n"
    assert process.wait(60) == 141


def test_label_reports_full_disk(start_label):
    process = start_label("-o", "/dev/full")
    assert process.stderr.read() == "error: /dev/full: No space left on device\n"
    assert process.wait(60) == 1
