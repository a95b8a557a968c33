from . import capture_run, recent_clip
