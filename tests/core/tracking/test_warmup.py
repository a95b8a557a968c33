import subprocess
import sys

SCRIPT = """
import sys
from depthact.core.tracking.warmup import compile_tracker_kernels

compile_tracker_kernels()
for name, module in list(sys.modules.items()):
    if name.startswith(("depthact.core.tracking.", "depthact.core.segmentation.")):
        print(*(k for k, value in vars(module).items() if getattr(value, "signatures", 1) == []))
"""


def test_warm_up_leaves_no_kernel_uncompiled():
    output = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, check=True, text=True
    )
    assert output.stdout.split() == []
