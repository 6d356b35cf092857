"""The researcher's side of a paid study: listing it, reviewing submissions and paying for them."""
