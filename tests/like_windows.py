"""Runs liftmart commands on Linux, under those of Windows's rules that can be imitated there."""

import fcntl
import os
import sys
import warnings
from pathlib import Path

import filelock  # noqa: F401 (it picks its way of locking by the platform, as it is imported)

_fsync = os.fsync


def fsync(descriptor):
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        raise OSError("Windows flushes only a handle that can write")
    _fsync(descriptor)


def refuse_to_move_open_files(event, arguments):
    if event == "os.rename":
        held = {os.path.realpath(handle) for handle in Path("/proc/self/fd").iterdir()}
        if held & set(map(os.path.realpath, arguments[:2])):
            raise PermissionError(13, "The file is in use", arguments[1])


if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource"]))
    del os.chown, os.fchown, os.geteuid
    os.fsync = fsync
    sys.addaudithook(refuse_to_move_open_files)
    warnings.filterwarnings("error", category=EncodingWarning, module="liftmart")

    from liftmart.cli import main

    for command in sys.argv[1:]:
        if exit_code := main(command.split(), standalone_mode=False):
            sys.exit(exit_code)
