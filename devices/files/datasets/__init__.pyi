from . import chalearn
