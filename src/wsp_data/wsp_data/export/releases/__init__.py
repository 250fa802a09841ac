"""The files of a release: controls, their history, and what is published about them."""
