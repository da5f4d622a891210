"""Drives the system's Firefox, kept off the network. FIREFOX names another program.

Playwright drives only its own build of Firefox, so this speaks Marionette.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROGRAM = shutil.which(os.environ.get("FIREFOX", "firefox-esr"))
PREFERENCES: dict[str, bool | int | str] = {
    "marionette.port": 0,  # any free one; it listens on 127.0.0.1 only
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.manage-offline-status": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    # One process for all pages, and no spare ones.
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
# With the first, Firefox ends rather than connect to another machine.
ENVIRONMENT = {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}
PATIENCE_S = 120


class Firefox:
    def __init__(self, connection: socket.socket, log: Path) -> None:
        self.stream = connection.makefile("rwb")
        self.log = log
        self.receive()  # its greeting
        self.ask("NewSession")

    def receive(self) -> Any:
        size = b""
        while (digit := self.stream.read(1)).isdigit():
            size += digit
        return json.loads(self.stream.read(int(size)))

    def ask(self, command: str, **arguments: Any) -> Any:
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return result

    def evaluate(self, function: str) -> Any:
        return self.ask("ExecuteScript", script=f"return ({function})()", args=[])["value"]

    def complaints(self) -> list[str]:
        """The errors and warnings of the pages' scripts so far."""
        return [line for line in self.log.read_text().splitlines() if "file://" in line]


def wait_for_port(process: subprocess.Popen[bytes], profile: Path) -> int:
    path, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE_S
    while not (path.exists() and path.read_text()):
        assert process.poll() is None, (profile / "log").read_text()
        assert time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.1)
    return int(path.read_text())


@contextlib.contextmanager
def launch(profile: Path) -> Iterator[Firefox]:
    if not PROGRAM:
        raise FileNotFoundError("firefox-esr is not on PATH; `scripts/setup test` installs it")
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    flags = ["--headless", "--offline", "--marionette", "--no-remote", "--profile", str(profile)]
    environment = os.environ | ENVIRONMENT | {"HOME": str(profile)}
    with (
        (profile / "log").open("w") as log,
        subprocess.Popen([PROGRAM, *flags], env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            address = ("127.0.0.1", wait_for_port(process, profile))
            with socket.create_connection(address, PATIENCE_S) as connection:
                yield Firefox(connection, profile / "log")
        finally:
            process.terminate()
