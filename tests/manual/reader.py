"""Does with an example what a reader would, in the current folder."""

import re
import runpy
import shlex
from pathlib import Path

import duckdb
import pytest
from typer.testing import CliRunner

from liftmart.cli import main
from tests.manual import exemptions


def follow(examples):
    """Fails only at the end for wrong quotations, so that one run shows all the output to copy."""
    complaints = []
    for example in (example for example in examples if not exemptions.is_exempt(example)):
        if example.file:
            _write(example)
        elif example.language != "yaml":  # test_examples.py validates those
            output = RUNNERS[example.language](example)
            if lines := "\n".join(_misquoted(example.quoted_output, output)):
                complaints.append(f"{example} quotes:\n{lines}\nBut the output is:\n{output}")
    if complaints:
        pytest.fail("\n\n".join(complaints), pytrace=False)


def call(command, exit_code=0):
    program, *arguments = shlex.split(command)
    if program == "python":
        runpy.run_path(*arguments)
        return ""
    assert program == "liftmart", f"Only liftmart and python can be run, not: {command}"
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == exit_code, f"{command} exited with {done.exit_code}:\n{done.output}"
    return done.output


def _shell(example):
    output = ""
    for line in example.text.splitlines():
        command, _, comment = map(str.strip, line.partition("#"))
        stated = re.search(r"exits with (\d)", comment)
        if command not in exemptions.COMMANDS:
            output += call(command, int(stated[1]) if stated else 0)
    return output


def _sql(example):
    with duckdb.connect("liftmart.duckdb", read_only=True) as connection:
        rows = connection.sql(example.text).fetchall()
    return "\n".join("  ".join(map(str, row)) for row in rows)


def _python(example):
    exec(compile(example.text, str(example), "exec"), {})
    return ""


RUNNERS = {"sh": _shell, "sql": _sql, "python": _python}


def _write(example):
    path, text = Path(example.file), example.text
    if example.language == "diff":
        lines = text.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert path.read_text().count(old) == 1, f"{example} does not fit {path}."
        text = path.read_text().replace(old, new)
    path.write_text(text)


def _misquoted(quotation, output):
    """Spaces and line ends all match each other, so a long line may be wrapped. … matches any text."""
    printed = " ".join(output.split())
    for line in quotation.splitlines():
        parts = (re.escape(" ".join(part.split())) for part in line.split("…"))
        if line.strip() and not re.search(rf"(?<!\S){'.*?'.join(parts)}(?!\S)", printed):
            yield line
