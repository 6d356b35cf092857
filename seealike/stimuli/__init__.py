"""Image sets, decoding, and the transforms that people and models share."""
