"""Rebuild the bundled models, or the named ones: python scripts/build_models.py DATA [NAME...]

DATA holds the directories MSRAction3D, MSRGesture3D, UTD-MHAD and motion.
"""

import sys
from pathlib import Path

from depthact.app.cli.console import show_progress
from depthact.models.pretrained.specs import PRETRAINED_SPECS
from depthact.models.store import BUNDLED_MODEL_DIRECTORY, save_model


def main(data_directory: str, *names: str) -> None:
    for name in names or PRETRAINED_SPECS:
        with show_progress() as progress:
            model = PRETRAINED_SPECS[name].build_model(Path(data_directory), progress)
        path = BUNDLED_MODEL_DIRECTORY / f"{name}.npz"
        save_model(model, path, silhouettes=True)  # only the simulator's
        print(f"{name}: {path.stat().st_size / 1e6:.1f} MB, {model.card.validation}")


if __name__ == "__main__":
    main(*sys.argv[1:])
