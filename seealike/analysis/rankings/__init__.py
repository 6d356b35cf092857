"""The reports of a ranking study, after Zhang, Samaras & Zelinsky (2008)."""
