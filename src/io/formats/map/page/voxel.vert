#version 300 es
// A voxel is one point, large enough to hold its cube, which the fragment shader then traces.
layout(location = 0) in vec3 index;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 paint; // its alpha is 0 if it has no colour

uniform vec3 eye, up, light, colours[6];
uniform mat3 screenAxes;
uniform vec2 viewport, heights, colourRange;
uniform float focal, halfSide, farthest, cutaway, painted;

flat out vec3 fromEye, colour;
flat out float smoothLight, smoothness, grownHalfSide;

void main() {
  vec3 centre = index + 0.5;
  fromEye = centre - eye;
  vec3 seen = fromEye * screenAxes;
  float height = dot(centre, up), range = length(fromEye), ahead = -seen.z;
  bool fromBehind = dot(normal, fromEye) > 0.1 * range;
  if (height < heights.x || height > heights.y || (fromBehind && cutaway > 0.0) ||
      ahead < 2.0 * halfSide) {
    gl_Position = vec4(2, 2, 2, 1);
    gl_PointSize = 1.0;
    return;
  }
  // Of equal cubes on a grid, the one with the nearer centre is in front wherever they overlap.
  gl_Position = vec4(2.0 * focal * seen.xy / (ahead * viewport), 2.0 * range / farthest - 1.0, 1);
  grownHalfSide = max(halfSide, 0.6 * ahead / focal);
  gl_PointSize = 3.5 * grownHalfSide * focal * range / (ahead * (ahead - halfSide));

  float level = 5.0 * clamp((height - colourRange.x) / (colourRange.y - colourRange.x), 0.0, 1.0);
  int below = min(int(level), 4);
  colour = mix(colours[below], colours[below + 1], level - float(below)) / 255.0;
  if (painted > 0.0) colour = paint.a > 0.0 ? paint.rgb : vec3(0.78);
  smoothness = 0.62 * dot(normal, normal);
  smoothLight = dot(fromBehind ? -normal : normal, light);
}
