#version 300 es
// Darkens hollows and the far side of edges: a pixel behind the line between two others.
precision highp float;

uniform highp sampler2D colours, depths;
uniform float focal, farthest, shadow;
uniform int probes;
out vec4 pixel;

float rangeAt(vec2 place) {
  return farthest * textureLod(depths, place / vec2(textureSize(depths, 0)), 0.0).r;
}

void main() {
  vec2 place = gl_FragCoord.xy;
  pixel = texelFetch(colours, ivec2(place), 0);
  float range = rangeAt(place), hollow = 0.0;
  if (probes == 0 || range >= farthest) return;
  float scale = focal / range;
  for (int i = 0; i < probes; i++) {
    float part = float(i + 1) / float(probes), angle = 2.4 * float(i);
    float reach = 1.0 + max(4.0 * scale, focal / 80.0) * part * part;
    vec2 offset = reach * vec2(cos(angle), sin(angle));
    vec2 nearer = range - vec2(rangeAt(place + offset), rangeAt(place - offset));
    nearer = clamp(nearer / (2.5 * max(reach / scale, 1.0)), -1.0, 1.0);
    hollow += clamp(nearer.x + nearer.y - 0.1, 0.0, 1.0);
  }
  pixel.rgb *= 1.0 - shadow * hollow / float(probes);
}
