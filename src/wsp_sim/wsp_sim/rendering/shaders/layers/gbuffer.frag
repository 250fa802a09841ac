#version 450

#include "../fast/buffers.glsl"
// The lights are unused, but SAPIEN cannot make a camera without them.
#include "../fast/lights.glsl"
#include "../fast/material.glsl"

layout(location = 0) in vec3 inViewMetres;
layout(location = 1) in vec2 surfaceUv;

layout(location = 0) out ivec4 outPositionSegmentation;  // Millimetres, and the entity's id.

void main() {
  float alpha = surfaceColor(surfaceUv).a;
  if (alpha == 0.0 || objectDataBuffer.transparency == 1.0) discard;  // It hides nothing.
  outPositionSegmentation = ivec4(inViewMetres * 1000.0, objectDataBuffer.segmentation.y);
}
