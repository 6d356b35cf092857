"""Maps of ground, porous, sky and vertical regions, on which the three geo models rest."""

CLASSES = ("ground", "porous", "sky", "vertical")
"""The order of the maps. Porous is a part of vertical, so the other three sum to 1."""

LIMIT = 400
"""The geo models look at no longer side than this."""
