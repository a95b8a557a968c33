"""Encoders, classifiers, recipes, model files, data sets, training and evaluation."""
