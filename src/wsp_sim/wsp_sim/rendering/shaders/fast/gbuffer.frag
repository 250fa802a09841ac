#version 450

#include "buffers.glsl"
#include "lights.glsl"
#include "material.glsl"

layout(location = 0) in vec4 diffuseAndSheen;
layout(location = 1) in vec2 surfaceUv;

layout(location = 0) out vec4 outColor;

void main() {
  vec3 radiance = surfaceColor(surfaceUv).rgb * diffuseAndSheen.rgb + diffuseAndSheen.a;
  outColor = vec4(sqrt(radiance), 1.0);  // Gamma 2 is near enough to sRGB, and cheaper.
}
