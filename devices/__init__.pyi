from . import absence, cameras, diagnostics, factory, files, pacing, recording, sim
