"""Runs a client with an empty home, none of the caller's environment, and a time limit."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# Far more than a run takes. The clients' own time limits end the servers that never answer.
SECONDS = 240


@dataclass
class Sandbox:
    home: Path
    environment: dict[str, str]

    @classmethod
    def create(cls, folder: Path, authority: Path) -> "Sandbox":
        home = Path(tempfile.mkdtemp(dir=folder))
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(folder),
            "TERM": "dumb",
            "SSL_CERT_FILE": str(authority),
            "NODE_EXTRA_CA_CERTS": str(authority),
        }
        return cls(home, environment)

    def write(self, name: str, text: str) -> Path:
        file = self.home / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
        return file

    def run(self, *command: str | Path) -> str:
        """Returns all that the command printed."""
        with tempfile.TemporaryFile() as output:
            with self._start(command, subprocess.DEVNULL, output.fileno()) as process:
                process.wait(SECONDS)
            output.seek(0)
            return output.read().decode(errors="replace")

    def run_in_terminal(self, *command: str | Path, typist: Callable[[str], str] = lambda _: "") -> tuple[int, str]:
        """Returns the exit status and the screen. `typist` reads the screen so far, and gives the keys to press."""
        terminal, device = pty.openpty()
        screen = ""
        deadline = time.monotonic() + SECONDS
        try:
            with self._start(command, device, device) as process:
                while time.monotonic() < deadline:
                    if select.select([terminal], [], [], 0.2)[0]:
                        screen += os.read(terminal, 65536).decode(errors="replace")
                    elif process.poll() is not None:
                        return process.returncode, screen
                    else:
                        os.write(terminal, typist(screen).encode())
            raise TimeoutError(f"{command[0]} did not end:\n{screen}")
        finally:
            os.close(terminal)
            os.close(device)

    @contextlib.contextmanager
    def _start(self, command: tuple[str | Path, ...], stdin: int, output: int) -> Iterator[subprocess.Popen[bytes]]:
        process = subprocess.Popen(
            command,
            cwd=self.home,
            env=self.environment,
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            # The agents start processes of their own, which share this group.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
