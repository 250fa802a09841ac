"""A folder of takes as a library: searched through an index, labelled, and binned."""
