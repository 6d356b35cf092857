"""Studies: their files, their storage and the pages that participants see."""
