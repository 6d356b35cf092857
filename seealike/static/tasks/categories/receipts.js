// When frames were handed to the screen. A page can draw on time and the browser's compositor
// still show the frame late, which no frame callback reveals. Element Timing, where a browser has
// it, tells when new text was presented, so each change of the canvas comes with an unseen dot.

const LONGEST_WAIT_MS = 250;

export class Receipts {
  /** @type {Map<string, (time: number) => void>} */
  #awaited = new Map();
  #count = 0;
  #supported = PerformanceObserver.supportedEntryTypes.includes("element");

  /** @param {string} background */
  constructor(background) {
    this.element = document.createElement("div");
    this.element.className = "receipts";
    this.element.ariaHidden = "true";
    this.element.style.color = background;
    if (!this.#supported) return;
    new PerformanceObserver((list) => {
      for (const entry of list.getEntries()) {
        const { identifier } = /** @type {PerformanceEntry & {identifier: string}} */ (entry);
        this.#awaited.get(identifier)?.(entry.startTime);
      }
    }).observe({ type: "element" });
  }

  /**
   * Call this while drawing a frame.
   * @returns {Promise<number>} When that frame was presented, or NaN if the browser does not say.
   */
  async request() {
    if (!this.#supported) return NaN;
    const name = String(this.#count++);
    const dot = this.element.appendChild(document.createElement("div"));
    dot.setAttribute("elementtiming", name);
    dot.textContent = ".";
    return new Promise((resolve) => this.#awaited.set(name, resolve));
  }

  /** @param {Promise<number>[]} requests */
  async collect(requests) {
    const late = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS));
    const times = await Promise.all(requests.map((time) => Promise.race([time, late.then(() => NaN)])));
    this.#awaited.clear();
    this.element.replaceChildren();
    return times;
  }
}
