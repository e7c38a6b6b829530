"""
Describe a cube
===============

``spectral-lbp`` describes how a cube's bands vary together, so it sees texture that no color image
shows. The two halves of this synthetic cube have the same grain in visible light. The right half
has stripes in the near infrared.
"""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from skimage import data

import lbpspectral as ls

wavelengths = np.arange(400, 1001, 20)
leaf = 0.08 + 0.1 * np.exp(-(((wavelengths - 550) / 40) ** 2)) + 0.4 * (wavelengths > 710)
grain = 0.3 + data.grass()[:160, :320, None] / 255
y, x = np.indices((160, 320))
stripes = 1 + 0.3 * (np.sin(x + y) * (x >= 160))[..., None] * (wavelengths > 800)
noise = np.random.default_rng(0).normal(0, 0.002, stripes.shape)
cube = xr.DataArray(
    leaf * grain * stripes + noise, {"wavelength": wavelengths}, ("y", "x", "wavelength")
)

features = ls.describe(cube, "spectral-lbp", window=25, step=4)
reference = ls.describe(cube[:, :80], "spectral-lbp")
_, distance = ls.nearest_neighbors(features, reference.expand_dims("sample"))

figure, axes = plt.subplots(1, 3, figsize=(10, 2.3), layout="constrained")
pictures = {
    "True color": ls.preview(cube),
    "False color: 900, 660 and 550 nm": ls.preview(cube, (900, 660, 550)),
    "Distance from the left edge's texture": distance,
}
for panel, (title, picture) in zip(axes, pictures.items()):
    panel.imshow(picture)
    panel.set(title=title, xticks=[], yticks=[])
plt.show()
