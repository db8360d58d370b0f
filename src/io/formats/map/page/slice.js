// Which voxels are free, unknown and occupied, on a level plane through the map.

// A block is its place in three 32-bit numbers, then a bit a voxel for occupied, and for free.
const BLOCK_BYTES = 140, OCCUPIED_AT = 12, FREE_AT = 76;
const SLICE_PIXELS = 1024; // at most, to a side

// Red, green, blue and opacity.
const STATE_PAINTS = {
  free: [96, 200, 140, 0.55],
  unknown: [140, 142, 160, 0.7],
  occupied: [30, 32, 40, 1],
};

function fillLegend(legend, scene) {
  for (const [name, paint] of Object.entries(STATE_PAINTS)) {
    const entry = document.createElement('span');
    entry.textContent = name;
    entry.style.borderColor = `rgba(${paint.join()})`;
    legend.append(entry);
  }
  if (scene.sliceVoxel !== scene.mapVoxel) legend.append(`at ${lengthText(scene.sliceVoxel)}`);
}

// As one pixel of an image whose colours are multiplied by their opacity.
function packPaint([red, green, blue, opacity]) {
  return new Uint32Array(Uint8Array.from([red, green, blue, 255], c => c * opacity).buffer)[0];
}

// The states have voxels of their own size, which are called cells here, counted from the world's 0.
class Slicer {
  constructor(scene) {
    const {up} = scene, level = Math.abs(up[0]) < 0.8 ? [1, 0, 0] : [0, 1, 0];
    const east = unit(moved(level, up, -dot(level, up))), axes = [east, cross(up, east)];
    const cell = scene.sliceVoxel / scene.voxel, numbers = new Int32Array(scene.states);
    const low = [Infinity, Infinity], high = [-Infinity, -Infinity], blocks = new Map();
    for (let at = 0; at < scene.states.byteLength; at += BLOCK_BYTES) {
      const place = [...numbers.subarray(at / 4, at / 4 + 3)];
      blocks.set(place.join(), at);
      axes.forEach((axis, i) => {
        const middle = dot(place.map(index => 8 * index + 4), axis);
        low[i] = Math.min(low[i], Math.floor(middle - 7));
        high[i] = Math.max(high[i], Math.ceil(middle + 7));
      });
    }
    const spans = blocks.size ? high.map((end, i) => end - low[i]) : [1, 1];
    const step = Math.max(2 ** Math.ceil(Math.log2(Math.max(...spans) / SLICE_PIXELS)), 0.25);
    const size = spans.map(span => Math.ceil(span / step));
    const first = blocks.size ? moved(scaled(east, low[0]), axes[1], low[1]) : [0, 0, 0];
    const bytes = new Uint8Array(scene.states);
    Object.assign(this, {scene, axes, cell, blocks, step, size, first, bytes});
  }

  // The slice through the layer of voxels just under a height. The last one is kept.
  under(top) {
    if (this.slice?.top === top) return this.slice;
    const {scene, axes, cell, step, size} = this;
    const start = moved(this.first, scene.up, (top - 0.5 + dot(scene.origin, scene.up)) / cell);
    return this.slice = {
      top, size,
      pixels: new Uint8Array(this.paint(start).buffer),
      corner: moved(moved(scaled(start, cell), scene.origin, -1), scene.up, 0.5),
      sides: axes.map((axis, i) => scaled(axis, size[i] * step * cell)),
    };
  }

  paint(start) {
    const {blocks, bytes, step, size: [width, height], axes: [east, north]} = this;
    const [free, unknown, occupied] = Object.values(STATE_PAINTS).map(packPaint);
    const pixels = new Uint32Array(width * height);
    let blockX, blockY, blockZ, at;
    for (let row = 0; row < height; row++) {
      const from = moved(start, north, (row + 0.5) * step);
      for (let column = 0; column < width; column++) {
        const along = (column + 0.5) * step;
        const x = Math.floor(from[0] + along * east[0]), y = Math.floor(from[1] + along * east[1]);
        const z = Math.floor(from[2] + along * east[2]);
        if (x >> 3 !== blockX || y >> 3 !== blockY || z >> 3 !== blockZ)
          at = blocks.get(`${blockX = x >> 3},${blockY = y >> 3},${blockZ = z >> 3}`);
        const line = at + 8 * (z & 7) + (y & 7), bit = 1 << (x & 7);
        pixels[row * width + column] = at === undefined ? unknown
                                     : bytes[line + OCCUPIED_AT] & bit ? occupied
                                     : bytes[line + FREE_AT] & bit ? free : unknown;
      }
    }
    return pixels;
  }
}
