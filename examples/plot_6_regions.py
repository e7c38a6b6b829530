"""
Tabulate regions
================

With ``regions=``, each region of a label image gets its own row of features. The regions here are
the superpixels of a tissue sample. Their table is then clustered by texture.
"""

import matplotlib.pyplot as plt
import xarray as xr
from skimage import data
from skimage.segmentation import mark_boundaries, slic
from sklearn.cluster import KMeans

import lbpspectral as ls

tissue = xr.DataArray(data.immunohistochemistry(), dims=("y", "x", "channel"))
superpixels = slic(tissue.values, n_segments=200, compactness=20, sigma=2, start_label=1)

table = ls.describe(tissue, "oclbp", regions=superpixels).to_pandas()
print(table.iloc[:3, :3])
clusters = KMeans(3, random_state=0).fit_predict(table**0.5)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4.6), layout="constrained")
left.imshow(mark_boundaries(tissue.values, superpixels, (0, 0, 0)))
left.set(title=f"{len(table)} superpixels", xticks=[], yticks=[])
right.imshow(clusters[superpixels - 1], cmap="Set2", vmax=7)
right.set(title="Three clusters of their features", xticks=[], yticks=[])
plt.show()
