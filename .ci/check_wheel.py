"""Check an installed depthact against the source files named on standard input, NUL-separated."""

import importlib
import json
import subprocess
import sys
import sysconfig
from pathlib import Path

installed = Path(sysconfig.get_path("purelib"), "depthact")
files = [Path(name.removeprefix("depthact/")) for name in sys.stdin.read().split("\0") if name]
if not files:
    sys.exit("No source files were named.")
if missing := [str(file) for file in files if not (installed / file).is_file()]:
    sys.exit(f"The wheel lacks {', '.join(missing)}. Add them to pyproject.toml.")

# An undeclared dependency shows here, since the development tools are absent.
for file in files:
    if file.suffix == ".py" and file.stem != "__main__":
        module = ".".join(["depthact", *file.with_suffix("").parts])
        importlib.import_module(module.removesuffix(".__init__"))

for name in importlib.import_module("depthact").__all__:
    getattr(sys.modules["depthact"], name)

program = Path(sysconfig.get_path("scripts"), "depthact")
output = subprocess.check_output([program, "recognize", "sim", "--seconds", "10", "--json"])
labels = [json.loads(line)["label"] for line in output.splitlines()]
if not labels:
    sys.exit("The installed program recognised nothing in the simulator's first 10 s.")
print(f"The wheel has all {len(files)} files, and recognised: {', '.join(labels)}")
