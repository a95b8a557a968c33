from tests.app.osc_receiver import receiver  # noqa: F401
from tests.app.simulated_clips import two_people_file, wave_file  # noqa: F401
