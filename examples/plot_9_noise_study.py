"""
Study noise
===========

The noise study trains on clean images and tests on noisy ones. A level is the noise's variance as a
share of the image's.
"""

import matplotlib.pyplot as plt

import lbpspectral as ls

textures = ls.datasets.sample(classes=12, per_class=8, size=64)
result = ls.studies.noise_robustness(textures, ["noise-robust", "rlbp", "lbp"], progress=False)

ls.plot.noise_curves(result)
plt.show()
