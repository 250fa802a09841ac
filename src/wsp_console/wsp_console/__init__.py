"""The operator's web console for wsp."""
