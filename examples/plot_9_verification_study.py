"""
Study verification
==================

The face study asks whether two images show the same person, for people that it was not trained on.
Synthetic textures stand in for faces here. Pass a folder with one folder of aligned faces a person.
"""

import matplotlib.pyplot as plt

import lbpspectral as ls

people = ls.datasets.sample(classes=30, per_class=8, size=48)
result = ls.studies.face_verification(people, ["rlbp", "clbp"], levels=[0, 0.04], progress=False)

ls.plot.roc(result)
plt.show()
