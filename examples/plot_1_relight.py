"""
Relight a photograph
====================

``relight`` estimates each pixel's reflectance, and works out its color under another light.
With ``white_balance=True`` the lamp's tint is taken out, as a camera would do. What is left is how
the lamp changes colors against each other.
"""

import matplotlib.pyplot as plt
from skimage import data

import lbpspectral as ls

photograph = data.astronaut()[:320]
lights = {"Tungsten": "A", "Fluorescent tube": "F2", "Blue sky": "D120"}

figure, axes = plt.subplots(2, 3, figsize=(10, 4.8), layout="constrained")
for row, is_balanced in zip(axes, (False, True)):
    relit = ls.relight(photograph, lights, white_balance=is_balanced, normalize="max")
    for panel, name in zip(row, lights):
        panel.imshow(relit.sel(illuminant=name).clip(0, 1))
        panel.set_title(f"{name}, white-balanced" if is_balanced else name)
        panel.set_axis_off()
plt.show()
