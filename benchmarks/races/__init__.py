"""The rows of the speed benchmark, by subject."""

from . import descriptors, files, interfaces, models, neighbors, patterns, spectra, studies

SUBJECTS = {
    own.__name__.rpartition(".")[2]: own.CASES
    for own in (patterns, descriptors, spectra, neighbors, models, studies, files, interfaces)
}
CASES = [case for cases in SUBJECTS.values() for case in cases]
