"""
Study changes of camera
=======================

The capture study trains on images as they are, and tests on copies with one change at a time.
"""

import matplotlib.pyplot as plt

import lbpspectral as ls

textures = ls.datasets.sample(classes=12, per_class=8, size=64)
result = ls.studies.capture_robustness(textures, ["robust", "color-invariant", "mrelbp", "lbp"])

ls.plot.capture_table(result)
plt.show()
