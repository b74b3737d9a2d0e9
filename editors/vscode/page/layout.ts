// Places the boxes in columns, with what a fact rests on to its left. A wide fan of dependents is then a list.

import { graphlib, layout } from "@dagrejs/dagre";
import type { Edge, Graph } from "./messages";

export interface Point {
  x: number;
  y: number;
}

/** Its point is its centre. */
export interface Box extends Point {
  width: number;
  height: number;
}

export interface Arrow extends Edge {
  isReplacement: boolean;
  /** As SVG path data, drawn from left to right unless it closes a cycle. */
  path: string;
}

export const GAP = 44;
const LONGEST_CURVE = 100;

/** Moves the boxes, and gives the arrows. The graph's own fact is at 0, 0, so that a redraw leaves it in place. */
export function arrange(graph: Graph, boxes: Map<string, Box>): Arrow[] {
  const links = [
    ...graph.edges.map((edge) => ({ ...edge, isReplacement: false, left: edge.to, right: edge.from })),
    ...graph.replacements.map((edge) => ({ ...edge, isReplacement: true, left: edge.from, right: edge.to })),
  ].map((link) => ({ ...link, points: [] as Point[] }));

  // dagre writes the layout into the boxes and links themselves.
  const placed = new graphlib.Graph({ multigraph: true });
  placed.setGraph({ rankdir: "LR", ranksep: GAP, nodesep: 8, edgesep: 8 });
  for (const [id, box] of boxes) placed.setNode(id, box);
  // It stacks siblings from the bottom up, so this puts the lowest ID on top.
  for (const link of [...links].reverse()) {
    if (link.left !== link.right) placed.setEdge(link.left, link.right, link, String(link.isReplacement));
  }
  layout(placed);

  const { x, y } = boxes.get(graph.id) ?? { x: 0, y: 0 };
  for (const point of [...boxes.values(), ...links.flatMap((link) => link.points)]) {
    point.x -= x;
    point.y -= y;
  }
  return links.flatMap(({ from, to, isReplacement, left, right, points }) => {
    const [start, end] = [boxes.get(left), boxes.get(right)];
    if (!start || !end) return [];
    return { from, to, isReplacement, path: start === end ? loop(start) : route(start, end, points, isReplacement) };
  });
}

/** dagre's own line cuts across its neighbours' corners. This one bends only in the gaps between columns. */
function route(start: Box, end: Box, points: Point[], isReplacement: boolean): string {
  const way = Math.sign(end.x - start.x);
  const half = (way * start.width) / 2;
  // Each kind of arrow has its own height on a box's side, so that two between the same facts don't merge.
  const back = (points[2]?.y ?? end.y) < start.y ? -7 : 7;
  const drop = isReplacement ? -13 : way < 0 ? back : 0;
  // dagre's points alternate between a gap and a column.
  const columns = points.slice(1, -1).filter((_, index) => index % 2 === 1);
  let last = { x: start.x + half, y: start.y + drop };
  let path = `M${pair(last.x, last.y)}`;
  for (const { x, y } of columns) {
    path += `${bend(last, { x: x - half, y })} H${String(x + half)}`;
    last = { x: x + half, y };
  }
  return path + bend(last, { x: end.x - half, y: end.y + drop });
}

/** It is straight at each end, for the head. Long ones share an upright piece, or a wide fan would be a smear. */
function bend(from: Point, to: Point): string {
  const stub = Math.sign(to.x - from.x) * 9;
  const middle = (from.x + to.x) / 2;
  const rise = Math.max(-LONGEST_CURVE, Math.min(LONGEST_CURVE, (to.y - from.y) / 2));
  const out = `H${String(from.x + stub)} Q${pair(middle, from.y)} ${pair(middle, from.y + rise)}`;
  return ` ${out} V${String(to.y - rise)} Q${pair(middle, to.y)} ${pair(to.x - stub, to.y)} H${String(to.x)}`;
}

function loop({ x, y, width }: Box): string {
  return `M${pair(x + width / 2, y - 14)} h9 c9,0 9,28 0,28 h-9`;
}

function pair(x: number, y: number): string {
  return [x, y].join();
}
