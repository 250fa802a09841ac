"""Bags, source episodes, video and Task 3 exports for wsp."""
