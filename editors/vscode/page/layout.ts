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

const GAP = 40;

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
  for (const link of links) {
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
  const drop = (isReplacement ? -12 : 0) + (way < 0 ? 12 : 0);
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

/** It has a straight piece at each end, for the arrow's head. */
function bend(from: Point, to: Point): string {
  const stub = Math.sign(to.x - from.x) * 7;
  const middle = (from.x + to.x) / 2;
  return ` h${String(stub)} C${pair(middle, from.y)} ${pair(middle, to.y)} ${pair(to.x - stub, to.y)} h${String(stub)}`;
}

function loop({ x, y, width }: Box): string {
  return `M${pair(x + width / 2, y - 14)} h8 c16,0 16,28 0,28 h-8`;
}

function pair(x: number, y: number): string {
  return [x, y].join();
}
