/** A line that shows on any ground: a colour with a black edge, as wide at every zoom. */
export function outline(context, scale, path, { colour = "#fff", width = 1.5 } = {}) {
  for (const [strokeStyle, wide] of [
    ["#000", width + 2],
    [colour, width],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth: wide / scale });
    context.stroke(path);
  }
}

export function circle([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}
