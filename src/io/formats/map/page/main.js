// The panel, and the loop that keeps the page fluid: while the view moves, it draws as many voxels
// as fit in a frame, or the mesh less sharply; at rest it draws all, a part each frame. Text from
// files is only ever put in as text.

const FRAME_MS = 25;
const REST_MS = 120;
const FEWEST_VOXELS = 10000;
const VOXELS_AT_ONCE = 250000; // a map this small appears whole, with no sketch first

function fillPanel(scene, changed) {
  document.title = element('title').textContent = scene.title;
  element('counts').textContent =
    `${scene.occupied.toLocaleString('en')} occupied and ${scene.free.toLocaleString('en')} free ` +
    `voxels of ${lengthText(scene.mapVoxel)}` +
    (scene.voxel === scene.mapVoxel ? '' : `, shown at ${lengthText(scene.voxel)}`) +
    (scene.triangleCount ? `; ${scene.triangleCount.toLocaleString('en')} triangles` : '');
  element('looks').hidden = !scene.triangleCount;
  element('looks').onchange = changed;

  // The sliders stop between the layers of voxels, and the one that is moved pushes the other.
  const top = element('top'), bottom = element('bottom');
  const min = Math.floor(scene.heights[0] - 0.01), max = Math.ceil(scene.heights[1] + 0.01);
  Object.assign(top, {min, max, value: max});
  Object.assign(bottom, {min, max, value: min});
  const slide = event => {
    if (event?.target === top) bottom.value = Math.min(bottom.value, top.value - 1);
    top.value = Math.max(top.value, Number(bottom.value) + 1);
    bottom.value = Math.min(bottom.value, top.value - 1);
    for (const {id, value} of [top, bottom])
      element(`${id}-height`).textContent = `${scene.metresHigh(Number(value)).toFixed(2)} m`;
    changed();
  };
  top.oninput = bottom.oninput = slide;
  slide();
  element('cutaway').onchange = changed;

  // A slice over the top of the map would be empty, so it starts halfway up.
  fillLegend(element('legend'), scene);
  element('slice').onchange = ({target}) => {
    element('legend').hidden = !target.checked;
    if (target.checked && Number(top.value) === max) top.value = Math.round((min + max) / 2);
    slide();
  };

  scene.paths.forEach((path, index) => {
    const label = document.createElement('label');
    path.box = document.createElement('input');
    Object.assign(path.box, {type: 'checkbox', checked: true, onchange: changed});
    path.box.style.accentColor = cssColour(path.colour);
    label.append(path.box, ` ${path.name || `${path.lidar ? 'Lidar' : 'Camera'} ${index + 1}`}`);
    element('paths').append(label);
  });
}

class Viewer {
  constructor(scene, canvas) {
    Object.assign(this, {scene, budget: 100000, slicer: new Slicer(scene)});
    const changed = () => this.restart();
    fillPanel(scene, changed);
    this.orbit = new Orbit(scene, canvas, changed);
    this.ruler = new Ruler(scene, canvas, this);
    element('reset').onclick = () => this.orbit.reset();
    element('plan').onclick = () => this.orbit.reset(Math.PI / 2);
    const gl = canvas.getContext(
      'webgl2', {antialias: false, depth: false, alpha: false, preserveDrawingBuffer: true});
    if (!gl) throw new Error('this browser has no WebGL 2, or it is switched off');
    this.renderer = new Renderer(gl, scene);
    canvas.addEventListener('webglcontextlost', event => event.preventDefault());
    canvas.addEventListener('webglcontextrestored', () => {
      this.renderer = new Renderer(gl, scene);
      changed();
    });
    window.onresize = () => {
      this.orbit.refit();
      this.appear();
    };
    this.appear();
  }

  appear() {
    if (this.count > VOXELS_AT_ONCE) return this.restart();
    clearTimeout(this.resting);
    this.next(() => {});
    this.refine(0, VOXELS_AT_ONCE);
    this.overlay();
  }

  overlay() {
    drawLines(element('lines'), this.orbit.view(), this.scene, this.ruler);
  }

  // What the panel asks for.
  get shown() {
    const heights = [Number(element('bottom').value), Number(element('top').value)];
    return {
      heights,
      cutaway: element('cutaway').checked,
      asSurface: this.scene.triangleCount > 0 && element('as-surface').checked,
      slice: element('slice').checked ? this.slicer.under(heights[1]) : null,
    };
  }

  // Of the voxels or the triangles.
  get count() {
    return this.shown.asSurface ? this.scene.triangleCount : this.scene.count;
  }

  restart() {
    clearTimeout(this.resting);
    document.body.dataset.state = 'drawing';
    this.next(() => this.sketch());
  }

  // Replaces whatever the next frame was going to do.
  next(step) {
    if (!this.step) requestAnimationFrame(() => {
      const due = this.step;
      this.step = null;
      if (this.renderer) due();
    });
    this.step = step;
  }

  begin(sharpness, side) {
    this.renderer.begin(this.orbit.view(), this.shown, sharpness, side);
  }

  end(probes) {
    const {slice} = this.shown;
    if (slice) this.renderer.drawSlice(slice);
    this.renderer.show(probes);
  }

  get slow() {
    return this.budget < 10 * FEWEST_VOXELS;
  }

  // Fewer voxels are drawn larger, so that they still cover the surfaces.
  sketch() {
    const {renderer, count: all} = this, started = performance.now();
    const count = this.shown.asSurface ? all : Math.min(all, Math.round(this.budget));
    this.begin(this.slow ? 0.5 : 1, count === all ? 1 : 1.2 * Math.sqrt(all / count));
    renderer.draw(0, count);
    this.end(this.slow ? 0 : 6);
    renderer.wait();
    const spare = clamp(FRAME_MS / (performance.now() - started), 0.5, 1.5);
    this.budget = clamp(this.budget * spare, FEWEST_VOXELS, 4e6);
    this.overlay();
    this.resting = setTimeout(() => this.next(() => this.refine(0)), REST_MS);
  }

  refine(first, most = Math.round(3 * this.budget)) {
    const {renderer, count: all} = this;
    const count = Math.min(all - first, most);
    const sharpness = this.slow ? devicePixelRatio : Math.max(devicePixelRatio, 2);
    if (first === 0) this.begin(sharpness, 1);
    renderer.draw(first, count);
    renderer.wait();
    if (first + count < all) return this.next(() => this.refine(first + count));
    this.end(10);
    document.body.dataset.state = 'drawn';
  }
}

try {
  new Viewer(loadScene(), element('map'));
} catch (error) {
  element('problem').textContent = `The map cannot be drawn: ${error.message}.`;
  element('problem').hidden = false;
  document.body.dataset.state = 'failed';
}
