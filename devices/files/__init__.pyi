from . import datasets, depth_video, formats, rosbag, video
