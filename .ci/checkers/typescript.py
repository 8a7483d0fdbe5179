"""Has the TypeScript compiler judge statements. It runs in the folder where package.json was installed."""

import re
import subprocess
import tempfile
from pathlib import Path

from recording import Verdict

TSC = "node_modules/.bin/tsc --noEmit --strict --skipLibCheck --pretty false --module nodenext --types node"


def compile_each(prelude: str, statements: list[tuple[Verdict, str]]) -> None:
    """Adds to each verdict what the compiler says of its statement. The prelude and each statement are one line."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        file = Path(folder, "calls.ts")
        file.write_text("\n".join([prelude, *(statement for _, statement in statements)]))
        compiled = subprocess.run([*TSC.split(), file], check=False, capture_output=True, text=True)
    errors = re.findall(r"calls\.ts\((\d+),\d+\): error (.*(?:\n .*)*)", compiled.stdout)
    # Any other error may have stopped the compiler before it came to a statement.
    is_explained = len(errors) == compiled.stdout.count("error TS") and bool(errors) == bool(compiled.returncode)
    if not is_explained or any(line == "1" for line, _ in errors):
        raise RuntimeError(f"tsc failed: {compiled.stdout}{compiled.stderr}")
    for line, error in errors:
        statements[int(line) - 2][0].faults.append(error)
