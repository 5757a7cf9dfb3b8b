"""The Triton back end. These modules import Triton; the rest of the package reaches them only after it has."""
