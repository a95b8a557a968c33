from . import data, evaluation, executor, explanation, extractor, recipes, store
