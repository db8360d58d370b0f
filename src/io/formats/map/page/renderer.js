// Draws voxels off screen, in as many parts as the caller likes, and then shows them shaded.

const BACKGROUND = 250 / 255;

class Renderer {
  constructor(gl, scene) {
    Object.assign(this, {gl, scene, target: gl.createFramebuffer(), textures: []});
    this.voxelProgram = this.link('voxel');
    this.shadeProgram = this.link('shade');
    this.voxels = gl.createVertexArray();
    gl.bindVertexArray(this.voxels);
    // Rows of twelve bytes and vectors of four are what every driver takes without converting.
    const padded = new Uint16Array(scene.count * 6);
    for (let from = 0, to = 0; to < padded.length; from += VOXEL_WORDS, to += 6)
      for (let k = 0; k < VOXEL_WORDS; k++) padded[to + k + (k > 2)] = scene.words[from + k];
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, padded, gl.STATIC_DRAW);
    gl.vertexAttribPointer(0, 4, gl.UNSIGNED_SHORT, false, 12, 0);
    gl.vertexAttribPointer(1, 4, gl.BYTE, true, 12, 8);
    gl.enableVertexAttribArray(0);
    gl.enableVertexAttribArray(1);
    gl.enable(gl.DEPTH_TEST);
    gl.clearColor(BACKGROUND, BACKGROUND, BACKGROUND, 1);
  }

  link(name) {
    const {gl} = this, program = gl.createProgram();
    for (const [stage, type] of [['vertex', gl.VERTEX_SHADER], ['fragment', gl.FRAGMENT_SHADER]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, element(`${name}-${stage}`).textContent);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS))
        throw new Error(gl.getShaderInfoLog(shader));
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS))
      throw new Error(gl.getProgramInfoLog(program));
    return program;
  }

  // `uniforms` is {'3fv': {name: value}}, by the setter's suffix.
  use(program, uniforms) {
    const {gl} = this;
    gl.useProgram(program);
    for (const [type, values] of Object.entries(uniforms))
      for (const [name, value] of Object.entries(values))
        gl[`uniform${type}`](gl.getUniformLocation(program, name), value);
  }

  resize(width, height) {
    const {gl} = this;
    if (width === this.width && height === this.height) return;
    Object.assign(this, {width, height});
    this.textures.forEach(texture => gl.deleteTexture(texture));
    const layers =
      [[gl.RGBA8, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT32F, gl.DEPTH_ATTACHMENT]];
    this.textures = layers.map(([format, attachment], slot) => {
      const texture = gl.createTexture();
      gl.activeTexture(gl.TEXTURE0 + slot);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.texStorage2D(gl.TEXTURE_2D, 1, format, width, height);
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
        gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
      for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T])
        gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, texture, 0);
      return texture;
    });
  }

  // `sharpness` is pixels to a CSS pixel, and `side` the cubes' size in voxels.
  begin(view, {slice, cutaway, sharpness, side}) {
    const {gl, scene} = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.target);
    this.resize(Math.ceil(view.width * sharpness) || 1, Math.ceil(view.height * sharpness) || 1);
    gl.viewport(0, 0, this.width, this.height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.lens = {
      focal: view.focal * sharpness,
      farthest: Math.hypot(...moved(view.eye, scene.centre, -1)) + scene.radius,
    };
    this.use(this.voxelProgram, {
      '1f': {...this.lens, halfSide: side / 2, cutaway: Number(cutaway)},
      '2fv': {viewport: [this.width, this.height], slice, colourRange: scene.colourRange},
      '3fv': {
        eye: view.eye, up: scene.up, colours: scene.colours.flat(),
        light: unit(moved(moved(scene.up, view.right, -0.5), view.back, 0.3)),
      },
    });
    gl.uniformMatrix3fv(gl.getUniformLocation(this.voxelProgram, 'screenAxes'), false,
                        [...view.right, ...view.top, ...view.back]);
  }

  draw(first, count) {
    const {gl} = this;
    gl.bindVertexArray(this.voxels);
    gl.drawArrays(gl.POINTS, first, count);
    gl.flush();
  }

  show(probes) {
    const {gl} = this;
    if (gl.canvas.width !== this.width || gl.canvas.height !== this.height)
      Object.assign(gl.canvas, {width: this.width, height: this.height});
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.bindVertexArray(null);
    this.use(this.shadeProgram, {'1f': this.lens, '1i': {colours: 0, depths: 1, probes}});
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  // Blocks until the drawing is done, so that it can be timed.
  wait() {
    const {gl} = this;
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  }
}
