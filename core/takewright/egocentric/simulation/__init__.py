"""Simulated head cameras, pose estimators and headsets, to train on and for the demo."""
