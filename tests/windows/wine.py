"""Runs Windows Python under Wine."""

import os
import shutil
import subprocess
from pathlib import Path

import wine_setup

HUNG_SECONDS = 900
_LEFT_OUT = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe"  # which would download, add menus, or wait for a click
_MICROSOFTS_OWN = "msvcp140,msvcp140_1,vcruntime140,vcruntime140_1"  # Wine would put its own in their place


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self):
        self._loader, self._server, variables = wine_setup.find_wine()
        self._python = wine_setup.python_folder()
        self._prefix = wine_setup.CACHE / "prefix"
        self.drive_c = self._prefix / "drive_c"
        self._environment = variables | {
            "PATH": os.environ["PATH"],
            "HOME": str(self._prefix),  # or Wine links the user's own folders into its drive
            "LC_ALL": "C.UTF-8",  # for file names; Windows programs still get code page 1252
            "WINEPREFIX": str(self._prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": f"{_LEFT_OUT}=;{_MICROSOFTS_OWN}=n",
            "WINEPATH": ";".join(map(windows_path, [self._python, self._python / "Library/bin"])),
        }
        wine_setup.cached(self._prefix.name, self._boot)

    def _boot(self, prefix):
        prefix.mkdir()
        for command in (["wineboot", "-i"], ["winecfg", "-v", "win10"]):
            code, output = self._run(command, prefix, {})
            if code:
                raise wine_setup.NoWine(f"Wine does not start here: {output[-500:]}")

    def python(self, *arguments, cwd, packages, **variables):
        """The exit code and the output, which is redirected. `packages` are the folders to import from."""
        variables["PYTHONPATH"] = ";".join(map(windows_path, packages))
        arguments = [windows_path(one) if isinstance(one, Path) else one for one in arguments]
        return self._run([self._python / "python.exe", *arguments], cwd, variables)

    def _run(self, command, cwd, variables):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        environment = self._environment | variables
        done = subprocess.run([self._loader, *command], cwd=cwd, env=environment, timeout=HUNG_SECONDS, **streams)
        return done.returncode, done.stdout.decode(errors="replace")

    def stop(self):
        """Ends this prefix's processes, and removes its link to the whole disk, which Wine makes again."""
        for option in ("--kill", "--wait"):
            subprocess.run([self._server, option], env=self._environment, check=False)
        shutil.rmtree(self._prefix / "dosdevices")
