"""A reader's session: run the examples in one JSON file, and write what each printed to another."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path


def run(place, language, text, names):
    print(f"running {place}", file=sys.stderr, flush=True)
    if language == "sh":
        command = ["bash", "-e", "-o", "pipefail", "-c", text]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    with redirect_stdout(io.StringIO()) as printed:
        exec(compile(text, place, "exec"), names)
    return printed.getvalue()


if __name__ == "__main__":
    examples, outputs = map(Path, sys.argv[1:])
    names = {"__name__": "__main__"}  # a page's Python blocks share their variables
    printed = [run(*example, names) for example in json.loads(examples.read_text())]
    outputs.write_text(json.dumps(printed))
