// Zoom and pan: which part of the sheet the window shows.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Box } from "./layout";

/** The smallest scale at which a title can be read. */
const LEGIBLE = 0.75;
const MARGIN = 12;

export class Camera {
  private readonly zoom = zoom<HTMLElement, unknown>().scaleExtent([0.02, 3]).clickDistance(4);
  private readonly selection;
  private bounds = { left: 0, right: 0, top: 0, bottom: 0 };
  /** How to frame the graph when it or the window changes. Nothing, once the user has moved it. */
  private framing: "home" | "all" | undefined = "home";

  constructor(
    private readonly window: HTMLElement,
    sheet: HTMLElement,
  ) {
    this.zoom.on("zoom", ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
      sheet.style.transform = `matrix(${[k, 0, 0, k, x, y].join()})`;
      if (sourceEvent) this.framing = undefined;
    });
    this.selection = select(window).call(this.zoom).on("dblclick.zoom", null);
    new ResizeObserver(() => {
      this.frame(this.framing);
    }).observe(window);
  }

  /** Takes in a new layout. */
  follow(boxes: Box[]): void {
    this.bounds = {
      left: Math.min(...boxes.map((box) => box.x - box.width / 2)) - MARGIN,
      right: Math.max(...boxes.map((box) => box.x + box.width / 2)) + MARGIN * 2, // a loop is drawn on this side
      top: Math.min(...boxes.map((box) => box.y - box.height / 2)) - MARGIN,
      bottom: Math.max(...boxes.map((box) => box.y + box.height / 2)) + MARGIN,
    };
    this.frame(this.framing);
  }

  /** "all" fits the graph at any scale. "home" fits it if it stays legible, and else shows the part around the fact. */
  frame(framing: typeof this.framing): void {
    this.framing = framing;
    const { clientWidth: width, clientHeight: height } = this.window;
    if (!framing || !width || !height) return;
    const { left, right, top, bottom } = this.bounds;
    const fitting = Math.min(1, width / (right - left), height / (bottom - top));
    const scale = framing === "all" ? fitting : Math.max(fitting, LEGIBLE);
    const [x, y] = [origin(left * scale, right * scale, width), origin(top * scale, bottom * scale, height)];
    this.zoom.transform(this.selection, zoomIdentity.translate(x, y).scale(scale));
  }

  /** The width that the graph can have and be legible, if it is too tall to be seen whole. */
  spareWidth(): number | undefined {
    const { clientWidth, clientHeight } = this.window;
    const isTall = this.bounds.bottom - this.bounds.top > clientHeight;
    return isTall ? clientWidth / (LEGIBLE + 0.05) - MARGIN * 3 : undefined;
  }

  scale(factor: number): void {
    this.framing = undefined;
    this.zoom.scaleBy(this.selection, factor);
  }

  /** Moves the sheet by so many pixels of the screen. */
  pan(x: number, y: number): void {
    if (!x && !y) return;
    this.framing = undefined;
    const { k } = zoomTransform(this.window);
    this.zoom.translateBy(this.selection, x / k, y / k);
  }

  reveal(element: Element): void {
    const [inner, outer] = [element.getBoundingClientRect(), this.window.getBoundingClientRect()];
    const shift = (before: number, after: number) => (before > 0 ? before + MARGIN : after < 0 ? after - MARGIN : 0);
    this.pan(
      shift(outer.left - inner.left, outer.right - inner.right),
      shift(outer.top - inner.top, outer.bottom - inner.bottom),
    );
  }
}

/** Where the fact goes along one axis: as near the middle as it can be without wasting room that the graph needs. */
function origin(start: number, end: number, room: number): number {
  if (end - start <= room) return (room - start - end) / 2;
  return Math.min(-start, Math.max(room - end, room / 2));
}
