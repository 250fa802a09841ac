#version 450

#include "../fast/buffers.glsl"
#include "../fast/lights.glsl"
#include "../fast/material.glsl"

layout(location = 0) in vec2 diffuseAndSheen;

layout(location = 0) out vec4 outColor;

void main() {
  outColor = vec4(sqrt(materialBuffer.baseColor.rgb * diffuseAndSheen.x + diffuseAndSheen.y), 1.0);
}
