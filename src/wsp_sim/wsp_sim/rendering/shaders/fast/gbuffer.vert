#version 450
// One pass with no shadows or look-up tables, for software Vulkan.

#include "buffers.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec3 tangent;
layout(location = 4) in vec3 bitangent;

layout(location = 0) out vec2 diffuseAndSheen;

const vec3 KEY_LIGHT = normalize(vec3(-0.35, -0.4, 0.85));

void main() {
  vec4 world = objectTransformBuffer.modelMatrix * vec4(position, 1.0);
  gl_Position = cameraBuffer.projectionMatrix * (cameraBuffer.viewMatrix * world);

  vec3 n = normalize(mat3(objectTransformBuffer.modelMatrix) * normal);
  vec3 toEye = normalize(cameraBuffer.viewMatrixInverse[3].xyz - world.xyz);
  float sky = 0.3 + 0.12 * n.z;
  float gloss = max(dot(n, normalize(KEY_LIGHT + toEye)), 0.0);
  gloss *= gloss;
  gloss *= gloss;
  diffuseAndSheen = vec2(sky + 0.68 * max(dot(n, KEY_LIGHT), 0.0), 0.035 * gloss * gloss);
}
