"""Finding, subsetting and applying fonts."""
