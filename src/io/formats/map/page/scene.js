// The map as the page holds it. Places are [x, y, z] in voxels from the map's corner.

const element = id => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) =>
  [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const scaled = (a, factor) => a.map(value => value * factor);
const moved = (a, b, factor) => a.map((value, axis) => value + factor * b[axis]);
const unit = a => scaled(a, 1 / Math.hypot(...a));
const turned = (from, to, angle) => moved(scaled(from, Math.cos(angle)), to, Math.sin(angle));

// A voxel is three 16-bit indices, then its normal in three bytes, and one that the page ignores.
const VOXEL_WORDS = 5;

// A vertex is three floats, its normal in three bytes, one for furniture, and four of colour.
const VERTEX_FLOATS = 5, FURNITURE_AT = 15;

function takeBytes(id) {
  const text = atob(element(id).textContent);
  element(id).remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes.buffer;
}

// After this the first voxels are an even sample of all, which is what a slow machine draws while
// the view moves.
function shuffle({words, paints}) {
  for (let i = words.length / VOXEL_WORDS - 1; i > 0; i--) {
    const other = Math.floor(Math.random() * (i + 1)), a = i * VOXEL_WORDS, b = other * VOXEL_WORDS;
    if (paints.length) [paints[i], paints[other]] = [paints[other], paints[i]];
    for (let k = 0; k < VOXEL_WORDS; k++) {
      const word = words[a + k];
      words[a + k] = words[b + k];
      words[b + k] = word;
    }
  }
}

// The least and the greatest distance along a direction, of the voxels' centres and the vertices.
function extentAlong({words, vertices}, [x, y, z]) {
  let low = Infinity, high = -Infinity;
  for (const [list, step, shift] of [[words, VOXEL_WORDS, 0.5], [vertices, VERTEX_FLOATS, 0]]) {
    for (let i = 0; i < list.length; i += step) {
      const along = (list[i] + shift) * x + (list[i + 1] + shift) * y + (list[i + 2] + shift) * z;
      low = Math.min(low, along);
      high = Math.max(high, along);
    }
  }
  return low <= high ? [low, high] : [0, 0];
}

function loadScene() {
  const scene = {
    ...JSON.parse(element('description').textContent),
    words: new Uint16Array(takeBytes('voxels')),
    paints: new Uint32Array(takeBytes('paints')), // the voxels' own colours, if they have any
    vertices: new Float32Array(takeBytes('vertices')),
    corners: new Uint32Array(takeBytes('triangles')),
    states: takeBytes('states'),
  };
  shuffle(scene);
  const east = unit(cross(scene.up, scene.towardEye));
  const axes = [east, cross(scene.up, east), scene.up];
  const extents = axes.map(axis => extentAlong(scene, axis));
  const middles = extents.map(([low, high]) => (low + high) / 2);
  return {
    ...scene,
    count: scene.words.length / VOXEL_WORDS,
    triangleCount: scene.corners.length / 3,
    heights: extents[2],
    centre: axes.reduce((sum, axis, i) => moved(sum, axis, middles[i]), [0, 0, 0]),
    radius: Math.hypot(...extents.map(([low, high]) => high - low)) / 2 + 4,
    metresHigh: height => (height + dot(scene.origin, scene.up)) * scene.voxel,
    inMetres: place => scaled(moved(place, scene.origin, 1), scene.voxel),
  };
}
