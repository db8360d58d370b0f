// Put at the end of a page by test_map_page.c. It uses the page as a person would, logs what it
// sees as one line of JSON, and closes the window.
(async () => {
  const seen = {}, byId = id => document.getElementById(id), map = byId('map');
  const frame = () => new Promise(requestAnimationFrame);

  // Waits for the full drawing, and returns which pixels of a small copy show voxels.
  async function look() {
    while (document.body.dataset.state === 'drawing') await frame();
    if (document.body.dataset.state !== 'drawn') throw new Error(byId('problem').textContent);
    return marked(map, (red, green, blue) => Math.abs(red - blue) + Math.abs(red - green) > 20);
  }

  function marked(canvas, wanted) {
    const context = new OffscreenCanvas(200, 150).getContext('2d');
    context.drawImage(canvas, 0, 0, 200, 150);
    const {data} = context.getImageData(0, 0, 200, 150);
    return Array.from({length: 200 * 150}, (_, i) => wanted(...data.subarray(4 * i, 4 * i + 4)));
  }

  const count = marks => marks.filter(Boolean).length;
  const changed = (before, after) => count(before.map((mark, i) => mark !== after[i]));
  const pathPixels = () => count(marked(byId('lines'), (red, green) => red > green + 40));
  const floorPixels = () => count(marked(map, (red, green, blue) => blue > green + 15));
  const pointer = (type, x) =>
    map.dispatchEvent(new PointerEvent(type, {pointerId: 1, buttons: 1, clientX: x, clientY: 200}));

  function slide(id, value) {
    byId(id).value = value;
    byId(id).dispatchEvent(new Event('input'));
  }

  async function timeOrbit() {
    const times = [];
    pointer('pointerdown', 0);
    for (let i = 0; i < 50; i++) {
      const started = performance.now();
      pointer('pointermove', 2 * i);
      await frame();
      times.push(performance.now() - started);
    }
    pointer('pointerup', 0);
    seen.frame_ms = times.slice(10).sort((a, b) => a - b)[20];
  }

  async function tryControls(first) {
    seen.path = pathPixels();
    seen.floor = floorPixels();
    byId('cutaway').click();
    byId('paths').querySelector('input').click();
    await look();
    seen.floor_closed = floorPixels();
    seen.path_hidden = pathPixels();

    slide('top', Number(byId('top').min) + 2);
    await look();
    seen.floor_sliced = floorPixels();
    seen.height = byId('top-height').textContent;
    slide('top', byId('top').max);
    byId('cutaway').click();

    ['pointerdown', 'pointermove', 'pointerup'].forEach((type, i) => pointer(type, i ? 150 : 0));
    seen.turned = changed(first, await look());
    map.dispatchEvent(new WheelEvent('wheel', {deltaY: 500, cancelable: true}));
    seen.zoomed_out = count(await look());
    byId('reset').click();
    seen.after_reset = changed(first, await look());

    map.style.width = '40%';
    window.dispatchEvent(new Event('resize'));
    const narrow = await look();
    byId('reset').click();
    seen.after_resize = changed(narrow, await look());
  }

  function click(x, y) {
    for (const type of ['pointerdown', 'pointerup'])
      map.dispatchEvent(new PointerEvent(type, {pointerId: 1, clientX: x, clientY: y}));
  }

  // Clicks twice, beside the window's middle, and notes the numbers that the panel then gives.
  function measure(name) {
    click(map.clientWidth / 2 - 40, map.clientHeight / 2 + 10);
    click(map.clientWidth / 2 + 50, map.clientHeight / 2 - 30);
    const numbers = byId('measure').textContent.match(/-?[0-9.]+/g) ?? [];
    ['length', 'level', 'rise', 'x0', 'y0', 'z0', 'x1', 'y1', 'z1'].forEach(
      (key, i) => seen[`${name}_${key}`] = Number(numbers[i]));
  }

  async function tryTools() {
    const near = (wanted, canvas = map) => count(marked(canvas, (...pixel) =>
      wanted.every((level, i) => Math.abs(pixel[i] - level) < 12)));
    const red = () => count(marked(map, (r, g, b) => r > 120 && g < 70 && b < 70));
    seen.red = red();
    measure('surface');
    seen.ruler = count(marked(byId('lines'), (r, g, b) => r > b + 60 && g > b + 40));
    window.dispatchEvent(new KeyboardEvent('keydown', {key: 'Escape'}));
    seen.cleared = byId('measure').textContent.length;
    byId('as-voxels').click();
    await look();
    seen.red_as_voxels = red();
    measure('voxels');

    byId('plan').click();
    byId('slice').click();
    slide('bottom', byId('top').value - 1);
    await look();
    seen.free = near([154, 211, 178]);
    seen.unknown = near([165, 167, 179]);
    seen.occupied = near([30, 32, 40]);
    seen.slice_height = parseFloat(byId('top-height').textContent);
    measure('slice');
  }

  try {
    for (let i = 0; i < 3; i++) await frame(); // the browser sizes its window late
    const first = await look();
    seen.first_ms = performance.now();
    seen.covered = count(first);
    seen.counts = byId('counts').textContent;
    seen.title = encodeURIComponent(byId('title').textContent);
    seen.name = encodeURIComponent(byId('paths').textContent);
    seen.injected = Number(Boolean(window.injected || document.querySelector('img')));
    seen.requests = performance.getEntriesByType('resource').length;
    await {orbit: timeOrbit, controls: tryControls, tools: tryTools}[location.hash.slice(1)](first);
  } catch (error) {
    seen.error = error.message;
  }
  console.log(`seen: ${JSON.stringify(seen)}`);
  window.close();
})();
