from . import api, engine_setup, inspection, installation, library, metadata, training_inputs
