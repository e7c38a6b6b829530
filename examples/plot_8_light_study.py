"""
Study changes of light
======================

The illuminant study trains under one light and tests under another, for every pair of lights. Pass
your own set from ``ls.datasets.load(folder)`` in place of the synthetic one.
"""

import matplotlib.pyplot as plt

import lbpspectral as ls

textures = ls.datasets.sample(classes=12, per_class=8, size=48)
descriptors = ["color-invariant", "oclbp", "lbp-rgb", "lbp-hsv"]
result = ls.studies.illuminant_robustness(textures, descriptors, method="smooth", progress=False)
print(ls.studies.summary(result).to_pandas().round(2))

ls.plot.accuracy_by_temperature(result)
ls.plot.relit_texture(textures, method="smooth")
plt.show()
