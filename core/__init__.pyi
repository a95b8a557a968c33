from . import pipeline, precompilation
