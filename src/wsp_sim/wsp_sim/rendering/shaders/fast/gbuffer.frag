#version 450

#include "buffers.glsl"
#include "material.glsl"

layout(location = 0) in vec2 diffuseAndSheen;

layout(location = 0) out vec4 outColor;

void main() {
  vec3 radiance = materialBuffer.baseColor.rgb * diffuseAndSheen.x + diffuseAndSheen.y;
  outColor = vec4(sqrt(radiance), 1.0);  // Gamma 2 is near enough to sRGB, and cheaper.
}
