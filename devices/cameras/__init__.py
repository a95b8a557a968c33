"""Drivers for the Kinect v1, the Azure Kinect and Orbbec Femto, and RealSense cameras."""

from .device_types import DEVICE_TYPES
from .discovery import list_attached_cameras
from .live import LiveCamera

__all__ = ["DEVICE_TYPES", "LiveCamera", "list_attached_cameras"]
