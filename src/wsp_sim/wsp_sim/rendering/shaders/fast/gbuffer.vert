#version 450
#define LIGHTS 3

#include "buffers.glsl"
#include "lights.glsl"
#include "vertex.glsl"
