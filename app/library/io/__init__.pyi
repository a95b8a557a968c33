from . import annotations, importer, matching
