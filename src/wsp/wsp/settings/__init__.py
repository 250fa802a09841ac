"""Every setting, where its value comes from, and where wsp is installed."""
