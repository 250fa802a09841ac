"""Runs under RoboTwin's Python, with only what RoboTwin itself needs: SAPIEN and NumPy.

Only built-in types cross to wsp, as the two sides may have different versions of NumPy.
"""
