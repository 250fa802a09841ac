// The scene's lights. SAPIEN fixes these names and layouts.

struct DirectionalLight {
  vec4 direction;
  vec4 emission;
};

struct PointLight {
  vec4 position;
  vec4 emission;
};

struct SpotLight {
  vec4 position;
  vec4 direction;
  vec4 emission;
};

layout(set = 3, binding = 0) uniform SceneBuffer {
  vec4 ambientLight;
  DirectionalLight directionalLights[3];
  SpotLight spotLights[10];
  PointLight pointLights[10];
  SpotLight texturedLights[1];
} sceneBuffer;
