import gc
import subprocess
import sys
import weakref

from depthact.app.session.warmup import load_and_warm_up_model

# Prints the kernels that a stream compiles after the warm-up, and then any slow imports.
PROGRAM = """
import gc, sys
from numba.core.dispatcher import Dispatcher
from depthact.app.session.warmup import load_and_warm_up_model
from depthact.core.pipeline import detect_events
from depthact.devices.sim import Simulator

def list_compiled_kernels():
    kernels = (value for value in gc.get_objects() if isinstance(value, Dispatcher))
    return {
        (kernel.py_func.__qualname__, str(signature))
        for kernel in kernels
        for signature in kernel.signatures
    }

source = Simulator(script=[0.5, "wave"])
frames = [source.frame(index) for index in range(0, 120, 2)]
model = load_and_warm_up_model("everyday")
warmed_up = list_compiled_kernels()
assert list(detect_events(model.create_engine(), frames))
slow_imports = {"sklearn", "scipy.stats"} & sys.modules.keys()
print(sorted(list_compiled_kernels() - warmed_up), sorted(slow_imports))
"""


def test_warm_up_compiles_every_kernel_without_importing_scikit_learn():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "[] []\n"


def test_model_is_freed_without_garbage_collection():
    load_and_warm_up_model("everyday")  # numba's cycles retain the frames that first call a kernel
    gc.disable()
    try:
        model = load_and_warm_up_model("everyday")
        engine, reference = model.create_engine(), weakref.ref(model)
        del model, engine
        assert reference() is None
    finally:
        gc.enable()
