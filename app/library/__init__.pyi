from . import cache, examples, explanations, io, trainer, trash
