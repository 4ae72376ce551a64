"""What the plots of several subjects share."""
