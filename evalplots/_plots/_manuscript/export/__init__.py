"""A manuscript's file: one description of the document, and a module for each format."""
