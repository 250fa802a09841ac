// What SAPIEN binds for a fragment shader. It fixes these names and layouts.

layout(set = 2, binding = 0) uniform MaterialBuffer {
  vec4 emission;
  vec4 baseColor;
  float fresnel;
  float roughness;
  float metallic;
  float transmission;
  float ior;
  float transmissionRoughness;
  int textureMask;
  int padding1;
  vec4 textureTransforms[6];
} materialBuffer;

layout(set = 2, binding = 1) uniform sampler2D colorTexture;
layout(set = 2, binding = 2) uniform sampler2D roughnessTexture;
layout(set = 2, binding = 3) uniform sampler2D normalTexture;
layout(set = 2, binding = 4) uniform sampler2D metallicTexture;
layout(set = 2, binding = 5) uniform sampler2D emissionTexture;
layout(set = 2, binding = 6) uniform sampler2D transmissionTexture;

// The material's colour at a point, from its texture if it has one.
vec4 surfaceColor(vec2 uv) {
  if ((materialBuffer.textureMask & 1) == 0) return materialBuffer.baseColor;
  vec4 tiling = materialBuffer.textureTransforms[0];
  return texture(colorTexture, uv * tiling.zw + tiling.xy);
}
