// One pass with no shadows or look-up tables, for software Vulkan. It lights each vertex, by the
// scene's ambient light and LIGHTS directional ones. With PLAIN, all light is taken to be white.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec3 tangent;
layout(location = 4) in vec3 bitangent;

#ifdef PLAIN
layout(location = 0) out vec2 diffuseAndSheen;
#else
layout(location = 0) out vec4 diffuseAndSheen;
layout(location = 1) out vec2 surfaceUv;
#endif

const float SHEEN = 0.035 / 0.68;  // Of a light's strength.

void main() {
  vec4 world = objectTransformBuffer.modelMatrix * vec4(position, 1.0);
  gl_Position = cameraBuffer.projectionMatrix * (cameraBuffer.viewMatrix * world);

  vec3 n = normalize(mat3(objectTransformBuffer.modelMatrix) * normal);
  vec3 toEye = normalize(cameraBuffer.viewMatrixInverse[3].xyz - world.xyz);
  vec4 sum = vec4(sceneBuffer.ambientLight.rgb * (1.0 + 0.4 * n.z), 0.0);
  for (int at = 0; at < LIGHTS; at++) {
    vec3 toLight = -normalize(sceneBuffer.directionalLights[at].direction.xyz);
    vec3 emission = sceneBuffer.directionalLights[at].emission.rgb;
    float gloss = max(dot(n, normalize(toLight + toEye)), 0.0);
    gloss *= gloss;
    gloss *= gloss;
    sum += vec4(emission * max(dot(n, toLight), 0.0), SHEEN * emission.g * gloss * gloss);
  }
#ifdef PLAIN
  diffuseAndSheen = sum.ga;
#else
  diffuseAndSheen = sum;
  surfaceUv = uv;
#endif
}
