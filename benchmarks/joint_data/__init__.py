"""Trains the joint regressor on rendered motion."""
