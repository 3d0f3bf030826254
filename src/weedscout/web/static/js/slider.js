import { h } from "./dom.js";

const THUMB_PX = 16;
const TAP_PX = 6;

/** A labelled slider that shows its value, and reports it as it moves and when it is let go. */
export function slider(label, { onmove, onsettle, ...attributes }, format) {
  const input = h("input", { type: "range", "aria-label": label, ...attributes });
  const shown = h("b");
  const set = (value) => {
    input.value = value;
    shown.textContent = input.ariaValueText = format(input.valueAsNumber);
  };
  const moved = (value) => (set(value), onmove(input.valueAsNumber));
  const settled = () => onsettle?.(input.valueAsNumber);
  input.addEventListener("input", () => moved(input.value));
  input.addEventListener("change", settled);
  set(attributes.value);
  const track = trackOf(input, moved, settled);
  return { input, set, element: h("label.slider", {}, h("span", {}, label), shown, track) };
}

/**
 * Takes the pointer in place of a range input, which would jump to a finger that only means to
 * scroll and, in Firefox, not let it scroll. A finger moves it by a tap, or once it goes sideways.
 */
function trackOf(input, moved, settled) {
  const track = h("span.track", {}, input);
  let start = null;
  let isHeld = false;

  function follow({ clientX }) {
    const { left, width } = input.getBoundingClientRect();
    const [min, max] = [input.min, input.max].map(Number);
    isHeld = true;
    moved(min + ((max - min) * (clientX - left - THUMB_PX / 2)) / (width - THUMB_PX));
  }
  function letGo() {
    if (isHeld) settled();
    [start, isHeld] = [null, false];
  }
  const travel = ({ x, y }) => [Math.abs(x - start.x), Math.abs(y - start.y)];

  track.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    start = event;
    track.setPointerCapture(event.pointerId);
    if (event.pointerType === "mouse") follow(event);
  });
  track.addEventListener("pointermove", (event) => {
    if (!start) return;
    const [across, down] = travel(event);
    if (isHeld || across > Math.max(TAP_PX, down)) follow(event);
  });
  track.addEventListener("pointerup", (event) => {
    if (start && Math.max(...travel(event)) <= TAP_PX) follow(event);
    letGo();
  });
  track.addEventListener("pointercancel", letGo);
  return track;
}
