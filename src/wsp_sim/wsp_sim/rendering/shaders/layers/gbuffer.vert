#version 450
// Depth and segmentation alone. SAPIEN's own shaders first make a lighting table, in 10 s on a CPU.

#include "../fast/buffers.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec3 tangent;
layout(location = 4) in vec3 bitangent;

layout(location = 0) out vec3 inViewMetres;
layout(location = 1) out vec2 surfaceUv;

void main() {
  vec4 inView = cameraBuffer.viewMatrix * objectTransformBuffer.modelMatrix * vec4(position, 1.0);
  gl_Position = cameraBuffer.projectionMatrix * inView;
  inViewMetres = inView.xyz;
  surfaceUv = uv;
}
