"""
Recover a spectrum
==================

Many spectra give the same color, so recovery is an estimate. More channels make it a better one.
Here four patches of a color chart are photographed in simulation, and recovered from an ordinary
sRGB image and from a camera's raw values under two lamps. The default training set includes such a
chart, so this example uses one that does not.
"""

import matplotlib.pyplot as plt

import lbpspectral as ls

chart = ls.reflectances("colorchecker")
truth = chart.sel(sample=["light skin", "foliage", "purple", "cyan"])

from_colors = ls.recover_reflectance(ls.render(truth), training="vhrel")
raw = ls.render(truth, ["A", "LED-B5"], "nikon-d5100")
from_raw = ls.recover_reflectance(
    raw, camera="nikon-d5100", illuminant=["A", "LED-B5"], training="vhrel"
)

figure, axes = plt.subplots(1, 4, figsize=(10, 3.2), sharey=True, layout="constrained")
for index, panel in enumerate(axes):
    panel.plot(truth.wavelength, truth[index], "k--", label="Measured")
    panel.plot(from_colors.wavelength, from_colors[index], label="From sRGB")
    panel.plot(from_raw.wavelength, from_raw[index], label="From two exposures")
    panel.set(title=truth.sample[index].item(), xlabel="Wavelength (nm)", xlim=(400, 700))
axes[0].set_ylabel("Reflectance")
axes[1].legend()
plt.show()
