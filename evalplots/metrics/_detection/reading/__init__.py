"""The two sides of a data set, from their files to one list of images and of classes."""
