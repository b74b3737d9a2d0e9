// Draws a fact's dependency graph. The page has no scripts and loads nothing.

import { graphlib, layout } from "@dagrejs/dagre";
import * as vscode from "vscode";
import type { Ask } from "./review";

const [WIDTH, HEIGHT, MAX_NODES] = [220, 72, 400];

interface Fact {
  id: string;
  title: string;
  standing: string | null;
  path: string | null;
}

export interface Graph {
  id: string;
  nodes: Fact[];
  edges: { from: string; to: string }[];
}

interface Point {
  x: number;
  y: number;
}

const STYLE = `
  main { position: relative; margin: 1em auto; }
  svg { position: absolute; overflow: visible; color: var(--vscode-foreground); }
  a, a:hover { position: absolute; box-sizing: border-box; width: ${String(WIDTH)}px; height: ${String(HEIGHT)}px;
    padding: 6px 10px; overflow: hidden; border: 1px solid #888; border-radius: 8px;
    color: #000; background: #e0e0e0; text-decoration: none; }
  a.fresh { background: #c8e6c9; } a.unwatched { background: #cfe2f3; } a.asserted { background: #fff3c4; }
  a.undermined { background: #e1bee7; } a.stale { background: #ffcc80; } a.invalidated { background: #ffcdd2; }
  a.own { outline: 2px solid var(--vscode-focusBorder); }`;

export class Graphs implements vscode.Disposable {
  constructor(
    readonly extension: vscode.Uri,
    private readonly ask: Ask,
  ) {}

  /** `which` names a fact as any command's argument does. */
  async show(which: object): Promise<void> {
    const graph = await this.ask<Graph>("kb.graph", which);
    if (graph) showGraph(graph);
  }

  refresh(): void {}

  dispose(): void {}
}

function showGraph(graph: Graph): void {
  const options = { enableCommandUris: ["kb.openFact"], localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel("kbLsp.graph", `${graph.id} graph`, vscode.ViewColumn.Beside, options);
  const tooMany = `<p>${String(graph.nodes.length)} facts are too many to draw here. Try <code>kb-lsp graph</code>.</p>`;
  panel.webview.html = `<!DOCTYPE html>
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
    <style>${STYLE}</style>
    <p>An arrow points from a fact to what it rests on. Click a fact to open it.</p>
    ${graph.nodes.length > MAX_NODES ? tooMany : picture(graph)}`;
}

function picture({ id, nodes, edges }: Graph): string {
  const size = { rankdir: "BT", width: 0, height: 0 };
  const boxes = nodes.map((fact) => ({ fact, width: WIDTH, height: HEIGHT, x: 0, y: 0 }));
  const arrows = edges.map((edge) => ({ ...edge, points: [] as Point[] }));
  // The layout is written into these same objects.
  const placed = new graphlib.Graph();
  placed.setGraph(size);
  for (const box of boxes) placed.setNode(box.fact.id, box);
  for (const arrow of arrows) placed.setEdge(arrow.from, arrow.to, arrow);
  layout(placed);
  const lines = arrows.map(({ points }) => `<polyline points="${points.map(({ x, y }) => [x, y].join()).join(" ")}"/>`);
  return `<main style="width: ${String(size.width)}px; height: ${String(size.height)}px">
    <svg><marker id="head" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">
      <path d="M0,0 L8,4 L0,8 z" fill="currentColor"/></marker>
      <g fill="none" stroke="currentColor" marker-end="url(#head)">${lines.join("")}</g></svg>
    ${boxes.map((box) => link(box.fact, box, box.fact.id === id)).join("")}</main>`;
}

function link({ id, title, standing, path }: Fact, { x, y }: Point, isOwn: boolean): string {
  const href = path ? `href="${escape(`command:kb.openFact?${encodeURIComponent(JSON.stringify([{ path }]))}`)}"` : "";
  const place = `left: ${String(x - WIDTH / 2)}px; top: ${String(y - HEIGHT / 2)}px`;
  const level = escape(standing ?? "missing");
  return `<a ${href} class="${level}${isOwn ? " own" : ""}" style="${place}" title="${escape(title)}">
    <b>${escape(id)}</b> ${level}<br>${escape(title)}</a>`;
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${String(character.charCodeAt(0))};`);
}
