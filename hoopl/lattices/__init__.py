"""Stock lattices, which compose: `MapOf(Product(Flat(), Intervals()))` is one."""

from hoopl.lattices.extremes import BOTTOM, TOP, Extreme, Flat, WithBottom, WithTop
from hoopl.lattices.intervals import Interval, Intervals
from hoopl.lattices.lattice import Lattice
from hoopl.lattices.maps import MapOf
from hoopl.lattices.persistent_map import Map
from hoopl.lattices.product import Product
from hoopl.lattices.sameness import same
from hoopl.lattices.sets import BitSet, BitSets, SetIntersection, SetUnion

__all__ = [
    "BOTTOM",
    "TOP",
    "BitSet",
    "BitSets",
    "Extreme",
    "Flat",
    "Interval",
    "Intervals",
    "Lattice",
    "Map",
    "MapOf",
    "Product",
    "SetIntersection",
    "SetUnion",
    "WithBottom",
    "WithTop",
    "same",
]
