// Scores a drawn digit with the weights that pad.py stores, in thousandths, on the pad.
(pad => {
  const theta = JSON.parse(pad.dataset.theta);
  const SIZE = 480; // of the drawing canvas, in its own pixels
  const PEN = 2.6; // the width of a typical MNIST stroke, in the pixels of a 28×28 image

  const add = (parent, tag, style, text = "") => {
    const child = parent.appendChild(document.createElement(tag));
    child.style.cssText = style;
    child.textContent = text;
    return child;
  };
  pad.replaceChildren();
  pad.style.cssText = "display: flex; flex-wrap: wrap; gap: 1em 2em; margin: 0.5em 0";
  const left = add(pad, "div", "width: 240px; max-width: 100%");
  const canvas = add(left, "canvas", `display: block; width: 100%; background: black;
    outline: 1px solid gray; outline-offset: -1px; cursor: crosshair; touch-action: none`);
  canvas.width = canvas.height = SIZE;
  canvas.setAttribute("role", "img");
  canvas.ariaLabel = "Drawing pad. Draw one digit with a mouse or a finger.";
  const below = add(left, "div", "display: flex; align-items: center; gap: 8px; margin-top: 8px");
  const clear = add(below, "button", `padding: 0.5em 1em; font: inherit; color: inherit;
    background: none; border: 1px solid gray; border-radius: 4px; cursor: pointer`, "Clear");
  add(below, "span", "flex: 1; text-align: right; font-size: 0.85em", "Centred and scaled:");
  const preview = add(below, "img", `width: 56px; height: 56px; margin: 0; padding: 0;
    image-rendering: pixelated`);
  preview.alt = "Your drawing as a 28 by 28 image";

  const right = add(pad, "div", "flex: 1 1 220px; max-width: 340px");
  const answer = add(right, "output", "display: block; font-weight: 600; margin-bottom: 0.4em");
  const grid = add(right, "div", `display: grid; grid-template-columns: auto 1fr 3.5em; gap: 3px 10px;
    align-items: center; font-variant-numeric: tabular-nums`);
  add(grid, "span", "", "digit");
  add(grid, "span", "", "probability σ(z)");
  add(grid, "span", "text-align: right; white-space: nowrap", "score z");
  const rows = theta.map((_, digit) => ({
    name: add(grid, "span", "text-align: center", digit),
    bar: add(add(grid, "div", "background: #8883"), "div", "height: 1em"),
    score: add(grid, "data", "text-align: right"),
  }));

  const small = document.createElement("canvas");
  small.width = small.height = 28;
  const smallPen = small.getContext("2d", { willReadFrequently: true });
  let strokes = [];

  function paint(pen, width, place = point => point) {
    pen.fillRect(0, 0, SIZE, SIZE);
    Object.assign(pen, { strokeStyle: "white", lineWidth: width, lineCap: "round", lineJoin: "round" });
    pen.beginPath();
    for (const stroke of strokes) {
      const [x, y] = place(stroke[0]);
      pen.moveTo(x - 0.01, y); // so that a single tap leaves a dot
      for (const point of stroke) pen.lineTo(...place(point));
    }
    pen.stroke();
  }

  // As in MNIST: fit the digit into a 20×20 box, then put its centre of mass at pixel (14, 14).
  function pixels() {
    const points = strokes.flat();
    const [xs, ys] = [0, 1].map(axis => points.map(point => point[axis]));
    const [x0, y0] = [Math.min(...xs), Math.min(...ys)];
    const scale = (20 - PEN) / Math.max(Math.max(...xs) - x0, Math.max(...ys) - y0, SIZE / 20);
    const render = (dx, dy) => {
      paint(smallPen, PEN, ([x, y]) => [(x - x0) * scale + dx, (y - y0) * scale + dy]);
      const { data } = smallPen.getImageData(0, 0, 28, 28);
      return Array.from({ length: 784 }, (_, i) => data[4 * i] / 255);
    };
    const first = render(5, 5);
    const total = weight => first.reduce((sum, ink, i) => sum + ink * weight(i), 0);
    const mass = total(() => 1) || 1;
    return render(19 - total(i => i % 28) / mass, 19 - total(i => Math.floor(i / 28)) / mass);
  }

  function update() {
    paint(canvas.getContext("2d"), SIZE / 14);
    const x = [1, ...pixels()];
    preview.src = small.toDataURL();
    const scores = theta.map(row => row.reduce((sum, weight, j) => sum + weight * x[j], 0) / 1000);
    const drawn = strokes.length > 0;
    const best = drawn ? scores.indexOf(Math.max(...scores)) : -1;
    answer.textContent = drawn ? `The highest score is for ${best}.` : "Draw a digit in the square.";
    rows.forEach(({ name, bar, score }, digit) => {
      score.value = drawn ? scores[digit] : "";
      score.textContent = drawn ? scores[digit].toFixed(1).replace("-", "−") : "";
      bar.style.width = drawn ? `${100 / (1 + Math.exp(-scores[digit]))}%` : 0;
      bar.style.background = digit === best ? "#d55e00" : "#3d94c9";
      name.style.fontWeight = score.style.fontWeight = digit === best ? 700 : 400;
    });
  }

  const position = event => {
    const box = canvas.getBoundingClientRect();
    const offsets = [event.clientX - box.left, event.clientY - box.top];
    return offsets.map(offset => Math.min(Math.max(offset / box.width, 0), 1) * SIZE);
  };
  canvas.onpointerdown = event => {
    if (event.button !== 0 || !event.isPrimary) return;
    event.preventDefault();
    canvas.setPointerCapture(event.pointerId);
    strokes.push([position(event)]);
    update();
  };
  canvas.onpointermove = event => {
    if (!canvas.hasPointerCapture(event.pointerId) || !event.isPrimary) return;
    strokes.at(-1).push(position(event));
    update();
  };
  clear.onclick = () => {
    strokes = [];
    update();
  };
  update();
})(document.currentScript.previousElementSibling);
