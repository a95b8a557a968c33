from depthact import *  # noqa: F403
