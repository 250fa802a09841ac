"""Cameras, shaders, and the Vulkan device that draws them."""
