from . import camera_placement, config, config_file, event_log, watchdog
