#version 450
// The fast shader, for a scene with one white light and no texture. It takes a sixth less time.
#define PLAIN
#define LIGHTS 1

#include "../fast/buffers.glsl"
#include "../fast/lights.glsl"
#include "../fast/vertex.glsl"
