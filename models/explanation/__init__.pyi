from . import evidence, explainer, figures, stages
