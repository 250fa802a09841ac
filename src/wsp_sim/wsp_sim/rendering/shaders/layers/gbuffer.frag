#version 450

#include "../fast/buffers.glsl"
#include "../fast/material.glsl"

layout(location = 0) in vec3 inViewMetres;
layout(location = 1) in vec2 surfaceUv;

layout(location = 0) out ivec4 outPositionSegmentation;  // Millimetres, and the entity's id.

void main() {
  vec4 tiling = materialBuffer.textureTransforms[0];
  bool textured = (materialBuffer.textureMask & 1) != 0;
  float alpha = textured ? texture(colorTexture, surfaceUv * tiling.zw + tiling.xy).a
                         : materialBuffer.baseColor.a;
  if (alpha == 0.0 || objectDataBuffer.transparency == 1.0) discard;  // It hides nothing.
  outPositionSegmentation = ivec4(inViewMetres * 1000.0, objectDataBuffer.segmentation.y);
}
